/** Keeps a piece well under 128 KB. V8 takes fresh memory for each longer string, and reuses that of shorter ones. */
const ITEMS_PER_PIECE = 100;

/** An object's JSON, with its long arrays cut up. In one piece, a large ledger's would be in memory three times over. */
export function* jsonPieces(value: object): Generator<string> {
  let [text, separator] = ['{', ''];
  for (const [name, field] of Object.entries(value)) {
    if (field === undefined) continue;
    text += `${separator}${JSON.stringify(name)}:`;
    separator = ',';
    if (!Array.isArray(field) || field.length <= ITEMS_PER_PIECE) {
      text += JSON.stringify(field);
      continue;
    }
    for (let start = 0; start < field.length; start += ITEMS_PER_PIECE) {
      const items = JSON.stringify(field.slice(start, start + ITEMS_PER_PIECE)).slice(1, -1);
      yield `${start === 0 ? `${text}[` : ','}${items}`;
    }
    text = ']';
  }
  yield `${text}}`;
}
