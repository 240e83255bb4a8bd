import { basename, join, posix } from 'node:path';
import * as vscode from 'vscode';
import type { Engine, Session } from '../../../engine';
import { shownPath } from '../../../engine/light';
import type { LiveSource, Mention } from '../../../protocol/view';
import { indexFolder, type PathIndex } from './path-index';

const MAX_PATHS = 20;
const MAX_SYMBOLS = 10;
const MAX_RESOURCES = 20;
const FRESH_MS = 3000;

const live = (label: string, source: LiveSource, icon: string, detail: string): Mention => ({
  label,
  detail,
  icon,
  chip: { kind: 'live', source },
});

const LIVE_MENTIONS = [
  live('problems', 'problems', 'warning', 'Errors and warnings in the workspace'),
  live('changes', 'changes', 'git-compare', 'Uncommitted git changes'),
  live('terminal', 'terminal', 'terminal', 'The last command and its output'),
];

/** Completes `@`. A folder is first listed when someone asks, never at start-up. */
export class Mentions {
  private readonly indexes = new Map<string, { index?: PathIndex; listed: number; listing?: Promise<void> }>();

  constructor(private readonly engine: Engine) {}

  /** Yields what is known at once, and again as a fresh listing and the language servers' symbols come in. */
  async *complete(query: string, session: Session): AsyncGenerator<Mention[]> {
    const { roots } = session.folders;
    const listings = roots.flatMap((root) => this.refresh(root) ?? []);
    const [resourceCount, servers] = [session.mcp.resources().length, startServers(session)];
    let known = this.known(query, session);
    if (known.length > 0 || listings.length === 0) yield known;
    if (listings.length > 0) {
      await Promise.all(listings);
      known = this.known(query, session);
      yield known;
    }
    const symbols = query.length < 2 ? [] : await symbolMentions(query, session);
    if (symbols.length > 0) yield [...known, ...symbols];
    await servers;
    if (session.mcp.resources().length !== resourceCount) yield [...this.known(query, session), ...symbols];
  }

  private refresh(root: string): Promise<void> | undefined {
    const cached = this.indexes.get(root) ?? { listed: 0 };
    this.indexes.set(root, cached);
    if (Date.now() - cached.listed < FRESH_MS) return undefined;
    cached.listing ??= indexFolder(root, this.engine)
      .then((index) => void Object.assign(cached, { index, listed: Date.now() }))
      .finally(() => (cached.listing = undefined));
    return cached.listing;
  }

  private known(query: string, session: Session): Mention[] {
    const workspace = session.folders;
    const found = workspace.roots
      .flatMap((root) =>
        (this.indexes.get(root)?.index?.find(query, MAX_PATHS) ?? []).map(({ path, rank }) => ({
          path: join(root, path),
          rank,
        })),
      )
      .sort((a, b) => a.rank - b.rank)
      .map(({ path }) => path);
    const open = query ? [] : openFiles();
    const { denies } = session.permissions.reading();
    const paths = [...new Set([...open, ...found])].filter((path) => !denies(path)).slice(0, MAX_PATHS);
    return [
      ...LIVE_MENTIONS.filter(({ label }) => label.startsWith(query.toLowerCase())),
      ...paths.map((path): Mention => {
        const folder = posix.dirname(shownPath(path, workspace).replaceAll('\\', '/'));
        const icon = /[\\/]$/.test(path) ? 'folder' : 'file';
        return { label: basename(path), detail: folder === '.' ? '' : folder, icon, chip: { kind: 'file', path } };
      }),
      ...resourceMentions(query, session),
    ];
  }
}

/** MCP servers have prompts and resources to offer only once they run. Broken config is reported elsewhere. */
export async function startServers({ mcp }: Session): Promise<void> {
  try {
    await mcp.start();
  } catch {}
}

function resourceMentions(query: string, { mcp }: Session): Mention[] {
  return mcp
    .resources()
    .filter(({ name, mention }) => `${mention} ${name}`.toLowerCase().includes(query.toLowerCase()))
    .slice(0, MAX_RESOURCES)
    .map(({ name, mention }) => ({ label: name, detail: mention.slice(1), icon: 'plug', text: mention }));
}

function openFiles(): string[] {
  const inputs = vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.map(({ input }) => input));
  return inputs.flatMap((input) =>
    input instanceof vscode.TabInputText && input.uri.scheme === 'file' ? [input.uri.fsPath] : [],
  );
}

async function symbolMentions(query: string, session: Session): Promise<Mention[]> {
  const symbols = await vscode.commands.executeCommand<vscode.SymbolInformation[] | undefined>(
    'vscode.executeWorkspaceSymbolProvider',
    query,
  );
  const { allows } = session.permissions.reading();
  return (symbols ?? [])
    .slice(0, 10 * MAX_SYMBOLS)
    .filter(({ location: { uri } }) => uri.scheme === 'file' && allows(uri.fsPath))
    .slice(0, MAX_SYMBOLS)
    .map(({ name, location: { uri, range } }) => ({
      label: name,
      detail: `${shownPath(uri.fsPath, session.folders)}:${range.start.line + 1}`,
      icon: 'symbol-method',
      chip: { kind: 'file', path: uri.fsPath, lines: { from: range.start.line + 1, to: range.end.line + 1 } },
    }));
}
