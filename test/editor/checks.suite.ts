import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { describeEvidence } from '../../src/protocol/checks';
import { scriptedSession } from '../support/editor/session';
import { test, until, writeFile } from '../support/editor/suite';
import { bash, call, type ScriptStep } from '../support/scripted-model';

async function agent(config: object) {
  const { model, session } = await scriptedSession(config);
  async function turn(...script: ScriptStep[]) {
    model.script(...script);
    const { evidence } = await session.runUnattended({ text: 'Do it.' }, { autoApprove: true });
    return evidence && describeEvidence(evidence, (path) => vscode.workspace.asRelativePath(path));
  }
  return { session, turn };
}

const change = (filePath: string, oldString: string, newString: string) => [
  call('read', { filePath }),
  call('edit', { filePath, oldString, newString }),
];

test('an edit in an unsaved buffer is not called checked', async () => {
  const { turn } = await agent({ checks: { test: 'true' } });
  const editor = await vscode.window.showTextDocument(writeFile('checks/unsaved.txt', 'one\n'));
  await editor.edit((edit) => edit.insert(new vscode.Position(1, 0), 'typed'));
  assert.deepEqual(await turn(...change('checks/unsaved.txt', 'one', 'two')), [
    'Not checked since the last edit',
    'test: passed',
    'checks/unsaved.txt: not saved, so no command saw the change',
  ]);
});

test("in the terminal, a check has the shell's variables and runs in the root", async () => {
  const { turn } = await agent({ shell: 'terminal', checks: { test: 'test -e "checks/$NAME"' } });
  writeFile('checks/keep', '');
  assert.deepEqual(await turn(bash('cd checks; export NAME=made; touch made')), ['1 check passed', 'test: passed']);
});

// This comes last, since the language server goes on publishing its file's errors, which a later turn would report.
test('the line names a new error and no old one, and typing makes it stale', async () => {
  const { turn, session } = await agent({ checks: { test: 'true' } });
  const uri = writeFile('checks/typed.ts', 'export const old: string = 1;\nexport const count: number = 2;\n');
  const editor = await vscode.window.showTextDocument(uri);
  await until(() => vscode.languages.getDiagnostics(uri).length > 0);
  const lines = await turn(
    call('lsp', { operation: 'diagnostics', filePath: uri.fsPath }),
    ...change(uri.fsPath, '2', "'2'"),
  );
  assert.deepEqual(lines?.slice(2), ["checks/typed.ts:2: Type 'string' is not assignable to type 'number'."]);
  assert.equal(session.state.checks?.stale, false);
  await editor.edit((edit) => edit.insert(new vscode.Position(0, 0), ' '));
  await until(() => session.state.checks?.stale);
});
