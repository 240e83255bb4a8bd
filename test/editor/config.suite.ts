import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { afterTest, app, test, until, workspaceRoot, writeFile } from '../support/editor/suite';

const SETTINGS = join(workspaceRoot, '.vscode', 'settings.json');
const settings = () => vscode.workspace.getConfiguration('reins', vscode.Uri.file(workspaceRoot));

async function opened() {
  const { config } = (await app()).sessions.engine;
  const source = config.sourceFor({ root: workspaceRoot, roots: [workspaceRoot] });
  const rules = () =>
    source.current().rules.map(({ pattern, action, source }) => `${pattern} ${action} ${source.layer}:${source.line}`);
  return { config, source, rules };
}

function putSettings(text: string): void {
  const before = existsSync(SETTINGS) ? readFileSync(SETTINGS) : '{}';
  afterTest(() => writeFileSync(SETTINGS, before));
  writeFile('.vscode/settings.json', text);
}

test('settings keep the order, repeated keys and lines that the settings API loses', async () => {
  const { rules, source } = await opened();
  putSettings(
    '{"reins.shell": "terminal", "reins.permission": {\n"read": {"x": "deny"},\n"read": {\n"*.env": "ask",\n"7": "deny"}}}',
  );
  assert.deepEqual(rules(), ['x deny project:2', '*.env ask project:4', '7 deny project:5']);
  assert.equal(source.current().shell, 'terminal');
  const fromApi = await until(() => settings().inspect<{ read?: object }>('permission')?.workspaceValue?.read);
  assert.deepEqual(Object.keys(fromApi), ['7', '*.env']);
});

test('user settings are a layer of their own, whose allows need no confirming', async () => {
  const { source } = await opened();
  afterTest(() => settings().update('permission', undefined, vscode.ConfigurationTarget.Global));
  await settings().update('permission', { edit: { '*.md': 'allow' } }, vscode.ConfigurationTarget.Global);
  const rule = await until(() => source.current().rules.find(({ pattern }) => pattern === '*.md'));
  assert.equal(rule.source.layer, 'user');
  assert.match(
    readFileSync(rule.source.file ?? '', 'utf8').split('\n')[(rule.source.line ?? 0) - 1] ?? '',
    /"\*\.md": "allow"/,
  );
});

test('"Always" is saved beside the comments, counts at once even during a command, and confirms nothing else', async () => {
  const { config, source, rules } = await opened();
  const lines = [
    '\uFEFF{',
    '  // team policy',
    '  "reins.permission": {',
    '    "bash": {',
    '      "curl *": "allow" // theirs',
    '    }',
    '  }',
    '}',
  ];
  putSettings(lines.join('\r\n'));
  const ends = source.commandStarts();
  await config.saveRules(workspaceRoot, [{ name: 'bash', pattern: 'make *' }]).finally(ends);
  lines.splice(4, 1, '      "curl *": "allow", // theirs', '      "make *": "allow"');
  assert.equal(readFileSync(SETTINGS, 'utf8'), lines.join('\r\n'));
  assert.deepEqual(rules(), ['make * allow project:6']);
  afterTest(() => vscode.commands.executeCommand('notifications.clearAll'));
});

test('"Always" leaves unsaved changes to the settings alone', async () => {
  const { config } = await opened();
  putSettings('{}');
  const editor = await vscode.window.showTextDocument(vscode.Uri.file(SETTINGS));
  afterTest(() => vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor'));
  await until(() => editor.document.getText() === '{}');
  await editor.edit((edit) => edit.insert(new vscode.Position(0, 0), '// typing\n'));
  await assert.rejects(config.saveRules(workspaceRoot, [{ name: 'bash', pattern: 'make *' }]), /unsaved changes/);
  assert.equal(readFileSync(SETTINGS, 'utf8'), '{}');
});

test('a rule that can never win, and a mistyped action, get squiggles until they are mended', async () => {
  await app();
  afterTest(() => rmSync(join(workspaceRoot, 'reins.jsonc'), { force: true }));
  afterTest(() => vscode.commands.executeCommand('workbench.action.closeAllEditors'));
  const uri = writeFile('reins.jsonc', '{"permission": {"bash": {\n  "touch *": "deny",\n  "*": "ask"}}}');
  const squiggles = () => vscode.languages.getDiagnostics(uri).filter(({ source }) => source === 'Reins');
  const editor = await vscode.window.showTextDocument(uri);
  async function retype(text: string) {
    await editor.edit((edit) => edit.replace(new vscode.Range(0, 0, 9, 0), text));
    await editor.document.save();
  }

  const warning = await until(() => squiggles()[0]);
  assert.match(warning.message, /can never win/);
  assert.equal(warning.severity, vscode.DiagnosticSeverity.Warning);
  assert.equal(editor.document.getText(warning.range), '"touch *": "deny",');

  await retype('{"permission": {\n\n"bash": "dney"}}');
  const error = await until(() => squiggles().find(({ severity }) => severity === vscode.DiagnosticSeverity.Error));
  assert.deepEqual([error.range.start.line, error.message], [2, 'The action "dney" is unknown. Did you mean "deny"?']);

  await retype('{}');
  await until(() => squiggles().length === 0);
});
