/** What a table holds of one content of one key. A load that skipped rows counts as part of a copy. */
export interface Holding {
  copies: number;
  rows: number;
}

export interface LoadedFile extends Holding {
  key: string;
  etag: string;
}

/** A load into a table, or a DELETE of all the rows that came from one key. */
export type Change = { database: string; table: string; bucket: string } & (
  | { loaded: LoadedFile[]; jobId: number }
  | { deletedKey: string }
);

/** Newest first. A snapshot shares the list instead of copying it. */
export type Changes = { change: Change; earlier: Changes } | undefined;

type ByEtag = Map<string, Holding>;
type Place = Pick<Change, 'database' | 'table' | 'bucket'>;

const nameOf = ({ database, table, bucket }: Place, key: string) => `${database}/${table} ${bucket}/${key}`;

function apply(index: Map<string, ByEtag>, change: Change): void {
  if ('deletedKey' in change) return void index.delete(nameOf(change, change.deletedKey));
  for (const { key, etag, copies, rows } of change.loaded) {
    const held: ByEtag = index.get(nameOf(change, key)) ?? new Map();
    const before = held.get(etag) ?? { copies: 0, rows: 0 };
    index.set(nameOf(change, key), held.set(etag, { copies: before.copies + copies, rows: before.rows + rows }));
  }
}

/** Which files' rows a warehouse's tables really hold, whatever its logs say. */
export class TableContents {
  /** Told of each change once it has been made. A restore is none. */
  onChange?: (change: Change) => void;
  #changes: Changes;
  /** Built on first use, since most runs never ask. */
  #index?: Map<string, ByEtag>;

  /** By ETag. */
  of(place: Place, key: string): ReadonlyMap<string, Holding> {
    this.#index ??= this.#replay();
    return this.#index.get(nameOf(place, key)) ?? new Map();
  }

  record(change: Change): void {
    this.#changes = { change, earlier: this.#changes };
    if (this.#index) apply(this.#index, change);
    this.onChange?.(change);
  }

  save(): Changes {
    return this.#changes;
  }

  rewind(changes: Changes): void {
    this.#changes = changes;
    this.#index = undefined;
  }

  #replay(): Map<string, ByEtag> {
    const changes: Change[] = [];
    for (let link = this.#changes; link; link = link.earlier) changes.push(link.change);
    const index = new Map<string, ByEtag>();
    for (const change of changes.reverse()) apply(index, change);
    return index;
  }
}
