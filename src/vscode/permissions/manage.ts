import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as vscode from 'vscode';
import type { Session } from '../../engine';
import type { Grant, Rule } from '../../protocol/permissions';
import type { Feature } from '../feature';
import type { Sessions } from '../sessions';
import { plainText } from '../ui';
import { openSource, type PermissionRow, ruleText, runPick, section, sourceText, VERDICT_ICONS } from './rows';
import { tryRules } from './try-rules';

const REVOKE: vscode.QuickInputButton = { iconPath: new vscode.ThemeIcon('trash'), tooltip: 'Revoke' };

export function permissionsFeature({ sessions }: { sessions: Sessions }): Feature {
  return {
    commands: { 'reins.managePermissions': async (argument) => manage(await sessions.named(argument), sessions) },
  };
}

async function manage(session: Session, sessions: Sessions): Promise<void> {
  const pick = vscode.window.createQuickPick<PermissionRow>();
  const refresh = () => {
    pick.items = [...actionRows(session), ...grantRows(session, sessions, refresh), ...ruleRows(session)];
  };
  pick.title = plainText(`Permissions of the ${session.state.agent} agent`);
  pick.placeholder = 'Your rules are listed strongest first, as the last one written wins. Pick one to open it.';
  pick.matchOnDescription = true;
  pick.keepScrollPosition = true;
  refresh();
  await runPick(pick);
}

function actionRows(session: Session): PermissionRow[] {
  return [
    { label: '$(beaker) Try a command…', description: 'see the verdict; nothing runs', open: () => tryRules(session) },
    { label: '$(gear) Edit my rules', description: 'for all workspaces', open: () => editOwnRules(session) },
  ];
}

function grantRows(session: Session, sessions: Sessions, refresh: () => void): PermissionRow[] {
  const { permissions, folders } = session;
  const { sessionGrants, workspaceGrants } = permissions.list();
  const folderOf = ({ root = folders.root }: Grant) => plainText(basename(root));
  const row = (grant: Grant, scope: string, revoke: () => unknown): PermissionRow => ({
    label: `$(key) ${ruleText(grant)}`,
    description: `${scope}, in ${folderOf(grant)}`,
    buttons: [REVOKE],
    async act(byButton) {
      const question = `Revoke ${ruleText(grant)} for ${scope}, in ${folderOf(grant)}?`;
      if (!byButton && !(await vscode.window.showWarningMessage(question, { modal: true }, 'Revoke'))) return;
      await revoke();
      sessions.refresh();
      refresh();
    },
  });
  return section('"Always" answers', [
    ...sessionGrants.map((grant) => row(grant, 'this session', () => session.send({ type: 'revoke', grant }))),
    ...workspaceGrants.map((grant) => row(grant, 'this workspace', () => permissions.revokeInWorkspace(grant))),
  ]);
}

/** Strongest first, which is the reverse of how they are written. */
function ruleRows(session: Session): PermissionRow[] {
  const { folders } = session;
  const { agent, configured, defaults } = session.permissions.list();
  const warnings = new Map(session.settings().warnings.map(({ file, line, message }) => [`${file}:${line}`, message]));
  const row = (rule: Rule): PermissionRow => {
    const warning = rule.source.file && warnings.get(`${rule.source.file}:${rule.source.line}`);
    return {
      label: `${VERDICT_ICONS[rule.action]} ${ruleText(rule)}: ${rule.action}`,
      description: sourceText(rule.source, folders),
      detail: warning?.includes(` "${rule.pattern}" `) ? `$(warning) ${plainText(warning)}` : undefined,
      open: openSource(rule.source),
    };
  };
  const rows = (rules: readonly Rule[]) => rules.map(row).reverse();
  const readOnly = { label: '$(lock) read-only', description: 'no edits, and only commands that are known to read' };
  const readers = { label: `${VERDICT_ICONS.allow} bash: commands that only read`, description: 'the defaults' };
  const taken = agent.builtInRules.filter(({ action }) => action === 'deny');
  return [
    ...section('This agent', [...rows(agent.ownRules), ...(agent.readOnly ? [readOnly] : []), ...rows(taken)]),
    ...section(
      `Project (${basename(folders.root)})`,
      rows(configured.filter(({ source }) => source.layer === 'project')),
    ),
    ...section('User', rows(configured.filter(({ source }) => source.layer !== 'project'))),
    ...section('Built in', [
      ...rows(agent.builtInRules.filter((rule) => !taken.includes(rule))),
      readers,
      ...defaults.map(row),
    ]),
  ];
}

async function editOwnRules({ folders }: Session): Promise<void> {
  const json = join(folders.configHome, 'reins', 'reins.json');
  const file = existsSync(`${json}c`) ? `${json}c` : json;
  if (!existsSync(file)) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, '{\n  "permission": {}\n}\n', { flag: 'wx' });
  }
  await vscode.window.showTextDocument(vscode.Uri.file(file));
}
