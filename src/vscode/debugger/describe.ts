import * as vscode from 'vscode';
import type { Folders } from '../../engine';
import { cutMiddle, headOf, isInside, nodeDisk, oneLine, plainText, shownPath } from '../../engine/light';
import { request } from './debuggee';
import type { Pause } from './watch';

const MOST_FRAMES = 12;
const MOST_SCOPES = 3;
const MOST_VARIABLES = 30;
const LONGEST_VALUE = 200;
const LONGEST_RESULT = 4000;
const LINES_AROUND = 4;
const LARGEST_SOURCE = 2 << 20;
const NOISE = /^((special|function|class|protected) variables|\[\[Prototype\]\]|__proto__)$/;

/** What the model may be shown. */
export interface Reader {
  folders: Folders;
  mayRead(path: string): boolean;
}

interface Frame {
  id: number;
  name: string;
  line: number;
  source?: { path?: string; name?: string };
}

export interface PauseReport {
  text: string;
  place?: { path: string; line: number };
}

const isOurs = (path: string | undefined, { roots, platform }: Folders) =>
  !!path && roots.some((root) => isInside(path, root, platform)) && !!nodeDisk.info(path);

/** An exception or a pause often lands in a library, where the project's own frame says more. */
async function stackOf({ session, threadId, reason }: Pause, folders: Folders) {
  const { stackFrames = [] } = await request<{ stackFrames?: Frame[] }>(session, 'stackTrace', {
    threadId,
    levels: 50,
  });
  for (const { source } of stackFrames) {
    // In a remote window, VS Code names this machine's files by a scheme of its own.
    if (source?.path?.match(/^(vscode-remote|file):/))
      source.path = vscode.Uri.file(vscode.Uri.parse(source.path).path).fsPath;
  }
  const isOwn = ({ source }: Frame) => isOurs(source?.path, folders) && !source?.path?.includes('node_modules');
  const own = reason === 'exception' || reason === 'pause' ? stackFrames.find(isOwn) : undefined;
  return { frames: stackFrames, frame: own ?? stackFrames[0] };
}

/** The place, the source around it, the stack and the locals. */
export async function describePause(pause: Pause, { folders, mayRead }: Reader): Promise<PauseReport> {
  const { frames, frame } = await stackOf(pause, folders);
  if (!frame) return { text: `Paused (${pause.reason}), with no stack.` };
  const placeOf = ({ source, line, name }: Frame) =>
    `${oneLine(source?.path ? shownPath(source.path, folders) : (source?.name ?? '?'), 200)}:${line} in ${oneLine(name, 80)}`;
  const path = frame.source?.path;
  const inProject = path && isOurs(path, folders) ? path : undefined;
  const details =
    inProject && !mayRead(inProject)
      ? ['The source and locals are left out, since the rules do not let you read this file.']
      : [inProject && sourceAround(inProject, frame.line), ...(await localsOf(pause, frame))];
  const stack = frames.filter(({ source }) => source && !source.path?.startsWith('<node_internals>'));
  const more = stack.length > MOST_FRAMES ? '\n  (more frames)' : '';
  const parts = [
    `Paused (${pause.reason}) at ${placeOf(frame)}`,
    pause.reason === 'exception' && (await exceptionOf(pause)),
    ...details,
    `Stack:\n${stack
      .slice(0, MOST_FRAMES)
      .map((each) => `  ${placeOf(each)}`)
      .join('\n')}${more}`,
  ];
  return {
    text: parts.filter(Boolean).join('\n'),
    place: inProject ? { path: inProject, line: frame.line } : undefined,
  };
}

export async function evaluate(expression: string, pause: Pause, folders: Folders): Promise<string> {
  const { frame } = await stackOf(pause, folders);
  const { result = '', variablesReference } = await request<{ result?: string; variablesReference?: number }>(
    pause.session,
    'evaluate',
    { expression, frameId: frame?.id, context: 'repl' },
  );
  const members = variablesReference ? await variablesOf(pause.session, variablesReference) : [];
  return [cutMiddle(result, LONGEST_RESULT) || '(no value)', ...members].join('\n');
}

async function exceptionOf({ session, threadId, text = '' }: Pause): Promise<string> {
  type Info = { exceptionId?: string; description?: string };
  const info = await request<Info>(session, 'exceptionInfo', { threadId }).catch((): Info => ({}));
  const said = [info.exceptionId, info.description].filter(Boolean).join(': ');
  return `Exception: ${oneLine(said || text, 1000)}`;
}

function sourceAround(path: string, line: number): string {
  if ((nodeDisk.info(path)?.size ?? 0) > LARGEST_SOURCE) return '';
  const first = Math.max(1, line - LINES_AROUND);
  const lines = plainText(nodeDisk.read(path))
    .trimEnd()
    .split('\n')
    .slice(first - 1, line + LINES_AROUND);
  const isUnsaved = vscode.workspace.textDocuments.some(({ uri, isDirty }) => isDirty && uri.fsPath === path);
  return [
    ...lines.map((text, at) => `${first + at === line ? '>' : ' '} ${first + at}: ${headOf(text, LONGEST_VALUE)}`),
    ...(isUnsaved ? ["(This is the saved file. The program does not have the editor's unsaved changes.)"] : []),
  ].join('\n');
}

async function localsOf({ session }: Pause, frame: Frame): Promise<string[]> {
  type Scope = { name: string; variablesReference: number; expensive?: boolean };
  const { scopes = [] } = await request<{ scopes?: Scope[] }>(session, 'scopes', { frameId: frame.id });
  const near = scopes.filter(({ name, expensive }) => !expensive && !/^(global|register)/i.test(name));
  const listed = near.slice(0, MOST_SCOPES).map(async ({ name, variablesReference }) => {
    const variables = await variablesOf(session, variablesReference);
    return variables.length > 0 ? `${oneLine(name, 80)}:\n${variables.join('\n')}` : '';
  });
  return Promise.all(listed);
}

async function variablesOf(session: vscode.DebugSession, variablesReference: number): Promise<string[]> {
  type Variables = { variables?: { name: string; value: string }[] };
  const { variables = [] } = await request<Variables>(session, 'variables', { variablesReference });
  const useful = variables.filter(({ name }) => !NOISE.test(name));
  // Spaces inside a value may be the very fault, so only line breaks are replaced.
  const cut = (text: string) => (text.length > LONGEST_VALUE ? `${headOf(text, LONGEST_VALUE)}…` : text);
  const lines = useful
    .slice(0, MOST_VARIABLES)
    .map(({ name, value }) => `  ${cut(name)} = ${cut(value)}`.replaceAll('\n', '\\n'));
  return useful.length > MOST_VARIABLES ? [...lines, `  (${useful.length - MOST_VARIABLES} more)`] : lines;
}
