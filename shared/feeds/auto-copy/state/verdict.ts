import { currentRestore, type RestoreState } from '../../../restore/restore.ts';
import { isOpenFailure, isPending } from '../../../restore/result.ts';

/** Whether the latest restore's verdict reports the files that were undone, so that the job's findings need not. */
export function restoreAnswersFor(state: RestoreState, job: string): boolean {
  const own = currentRestore(state)?.results?.filter(
    ({ subject }) => subject.kind === 'copy-job' && subject.name === job,
  );
  return own?.some((each) => isPending(each) || isOpenFailure(each)) ?? false;
}
