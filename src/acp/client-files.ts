import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import * as acp from '@agentclientprotocol/sdk';
import type { Files } from '../engine';
import { diskFiles, nodeDisk, within, withLf } from '../engine/light';
import type { Peer } from './peer';

const ANSWER_MS = 5000;
/** Other edits in the folder wait for a write to end. */
const WRITE_MS = 10_000;
const LARGEST_BYTES = 4 << 20;

/** Editors differ in what they make of a BOM, line endings and the last line break, none of which is typing. */
const versionOf = (text: string) =>
  createHash('sha256')
    .update(withLf(text).replace(/^\uFEFF|\n$/g, ''))
    .digest('base64');

/** The disk, and the client's text of a file where the user has changed it and not saved. */
export function clientFiles({ client, capabilities: { fs } }: Peer, sessionId: string): Files {
  if (!fs?.readTextFile) return diskFiles;
  const { readTextFile, writeTextFile } = acp.methods.client.fs;
  const unsaved = new Map<string, string>();
  /** What each file has held on disk. A client that gives one of these has not reloaded yet, and has nothing unsaved. */
  const saved = new Map<string, Set<string>>();

  function noteSaved(path: string, bytes: Uint8Array): void {
    saved.set(path, (saved.get(path) ?? new Set<string>()).add(versionOf(Buffer.from(bytes).toString())));
  }

  async function typedText(path: string): Promise<string | undefined> {
    const info = nodeDisk.info(path);
    const bytes = info?.kind === 'file' && info.size <= LARGEST_BYTES ? await diskFiles.readBytes(path) : undefined;
    // How the client decodes anything else is unknown, so its text could not be compared.
    if (!bytes || !isUtf8(bytes) || bytes.includes(0)) return undefined;
    noteSaved(path, bytes);
    const answer = await within(ANSWER_MS, client.request(readTextFile, { sessionId, path }));
    return answer && !saved.get(path)?.has(versionOf(answer.content)) ? answer.content : undefined;
  }

  async function refresh(path: string): Promise<void> {
    const text = await typedText(path).catch(() => undefined);
    if (text === undefined) unsaved.delete(path);
    else unsaved.set(path, text);
  }

  return {
    ...diskFiles,
    refresh,
    unsavedText: (path) => unsaved.get(path),
    unsavedPaths: () => [...unsaved.keys()],
    async writeBytes(path, bytes, mode) {
      await diskFiles.writeBytes(path, bytes, mode);
      noteSaved(path, bytes);
    },
    async replaceUnsavedText(path, content) {
      if (!fs.writeTextFile)
        throw new Error('it has unsaved changes in an editor that takes no edits; ask the user to save it');
      const cancellationSignal = AbortSignal.timeout(WRITE_MS);
      const written = client.request(writeTextFile, { sessionId, path, content }, { cancellationSignal });
      if (
        !(await within(
          WRITE_MS,
          written.then(() => true),
        ))
      )
        throw new Error('the editor did not answer. It may yet take the change, so read the file before you go on');
      await refresh(path);
    },
  };
}
