import { join } from 'node:path';
import type { FileInfo } from '../base/disk';
import { codeOf, messageOf, ToolError } from '../base/errors';
import { absolutePath, isInside, resolvedPath, shownPath } from '../base/paths';
import type { Workspace } from '../base/workspace';
import { codecNamed } from '../text/codec';
import { decodeText } from '../text/encoding';
import type { ToolContext } from '../tool-api/tool';
import type { FileServices } from './file-services';
import { type Content, TextFile } from './text-file';

/** Larger files are read in parts, and not edited. */
export const MAX_FILE_BYTES = 32 << 20;

export interface Target {
  /** Absolute, as the model named it. */
  path: string;
  real: string;
  shown: string;
}

export interface OpenFile extends Target {
  /** The disk's, or in UTF-8 the unsaved buffer's. Absent where there is no such file. */
  bytes?: Uint8Array;
  /** Absent for a binary file, too. */
  content?: Content;
  unsaved?: string;
  /** The value of `files.encoding` for it. */
  setting?: string;
}

export function targetOf(given: string, workspace: Workspace, { disk }: FileServices): Target {
  const path = absolutePath(given, workspace);
  return { path, real: resolvedPath(path, disk), shown: shownPath(path, workspace) };
}

/** The gate judged the place that the path led to, so it must still lead there. */
export function checkStillLeadsThere(target: Target, { disk }: FileServices): void {
  if (resolvedPath(target.path, disk) === target.real) return;
  throw new ToolError(`${target.shown} leads to another file than when the call was made. Call it again.`);
}

/** Whether `read` would show the file without asking. Other tools may then mention its content. */
export function isOpenToModel(path: string, { policy, workspace }: ToolContext, { disk }: FileServices): boolean {
  const real = resolvedPath(path, disk);
  return (
    workspace.roots.some((root) => isInside(real, resolvedPath(root, disk), workspace.platform)) && policy.mayRead(path)
  );
}

export const isNotebook = ({ path }: Target) => /\.ipynb$/i.test(path);

export async function openFile(target: Target, workspace: Workspace, services: FileServices): Promise<OpenFile> {
  const { files, disk } = services;
  if (files.refresh) await files.refresh(target.real);
  const unsaved = files.unsavedText(target.real);
  const setting = await encodingSetting(target, workspace, services);
  if (unsaved !== undefined) {
    const buffer = TextFile.ofBuffer(unsaved, setting === undefined ? undefined : codecNamed(setting));
    return { ...target, setting, unsaved, bytes: buffer.bytes, content: await contentOf(target, buffer) };
  }
  const info = disk.info(target.real);
  if (info) checkIsOrdinary(target, info);
  const bytes = await files.readBytes(target.real).catch((error: unknown) => {
    throw new ToolError(`${target.shown} cannot be read: ${causeOf(error)}.`);
  });
  const text = bytes && TextFile.decode(bytes, setting);
  return { ...target, setting, bytes, content: text && (await contentOf(target, text)) };
}

function checkIsOrdinary({ shown }: Target, { kind, size }: FileInfo): void {
  if (kind === 'folder') throw new ToolError(`${shown} is a folder. Name a file.`);
  if (kind !== 'file') throw new ToolError(`${shown} is a pipe, socket or device, which file tools do not open.`);
  if (size > MAX_FILE_BYTES) {
    throw new ToolError(`${shown} has ${sizeText(size)}, over the limit of ${sizeText(MAX_FILE_BYTES)}. Use bash.`);
  }
}

async function contentOf(target: Target, file: TextFile): Promise<Content> {
  // A notebook that cannot be parsed is plain text, so that it can be repaired.
  return (isNotebook(target) && (await import('./notebook')).Notebook.parse(file)) || file;
}

/** The editor's choice, or on the command line `files.encoding` in the folder's .vscode/settings.json. */
export async function encodingSetting({ path }: Target, workspace: Workspace, { files, disk }: FileServices) {
  const chosen = files.encodingOf(path);
  if (chosen !== undefined) return chosen;
  const root = workspace.roots.find((folder) => isInside(path, folder, workspace.platform));
  const file = root && join(root, '.vscode', 'settings.json');
  if (!file || disk.info(file)?.kind !== 'file') return undefined;
  const text = decodeText((await files.readBytes(file).catch(() => undefined)) ?? new Uint8Array());
  if (!text?.includes('files.encoding')) return undefined;
  const setting: unknown = (await import('jsonc-parser')).parse(text)?.['files.encoding'];
  return typeof setting === 'string' ? setting : undefined;
}

const CAUSES: Record<string, string> = {
  EACCES: 'the system denies access',
  EPERM: 'the system denies access',
  EROFS: 'the disk is read-only',
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EFBIG: 'the file would be larger than the system allows',
  EBUSY: 'another program holds it',
  ETXTBSY: 'it is a running program',
  ENOTDIR: 'a part of its path is a file',
  EEXIST: 'a part of its path is a file',
  ELOOP: 'its links form a loop',
  ENAMETOOLONG: 'its name is too long',
  EXDEV: 'the new place is on another disk',
};

export const causeOf = (error: unknown) => CAUSES[codeOf(error) ?? ''] ?? messageOf(error).replace(/\.$/, '');

export function sizeText(bytes: number): string {
  return bytes < 1 << 20 ? `${bytes} bytes` : `${Number((bytes / (1 << 20)).toFixed(2))} MB`;
}
