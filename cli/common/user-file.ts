import { writeFile } from 'node:fs/promises';
import { messageOf, UsageError } from '../../shared/core/errors.ts';

export async function writeUserFile(path: string, text: string): Promise<void> {
  await writeFile(path, text).catch((error: unknown) => {
    throw new UsageError(`Cannot write ${path}: ${messageOf(error)}`);
  });
}
