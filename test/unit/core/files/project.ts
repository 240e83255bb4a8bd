import iconv from 'iconv-lite';
import { onTestFinished } from 'vitest';
import { openWorkspace } from '../../../../src/node/workspace';
import { fileToolsIn, type ToolOptions } from '../../../support/file-tools';
import { makeScratch, type Tree } from '../../../support/scratch';

/** A scratch folder with the file tools in it. */
export function project(
  files: Tree = {},
  { otherRoots = [], ...options }: ToolOptions & { otherRoots?: string[] } = {},
) {
  const scratch = makeScratch(files);
  onTestFinished(scratch.remove);
  const workspace = openWorkspace(scratch.root, scratch.env, [scratch.root, ...otherRoots.map(scratch.path)]);
  return { ...scratch, ...fileToolsIn(workspace, options) };
}

/** Each character is one byte. */
export const raw = (text: string) => Buffer.from(text, 'latin1');

export const encoded = (text: string, encoding: string) => iconv.encode(text, encoding, { addBOM: false });

/** Bytes in a form whose differences can be read. */
export const spelled = (content: string | Uint8Array) => JSON.stringify(Buffer.from(content).toString('latin1'));
