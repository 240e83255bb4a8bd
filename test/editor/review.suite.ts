import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { scriptedSession } from '../support/editor/session';
import { test, until, workspaceRoot, writeFile } from '../support/editor/suite';
import { bash, call, type ScriptStep } from '../support/scripted-model';
import { LINES, readAndEdit } from '../support/undo/undo';

const run = (command: string, ...args: unknown[]) => vscode.commands.executeCommand(command, ...args);
const onDisk = (uri: vscode.Uri) => readFileSync(uri.fsPath, 'latin1');

async function agent() {
  const { model, session } = await scriptedSession();
  async function turn(...script: ScriptStep[]) {
    model.script(...script);
    assert.equal((await session.runUnattended({ text: 'Do it.' }, { autoApprove: true })).outcome, 'done');
  }
  return { model, session, turn };
}

/** The buttons with that title, once there are so many. */
async function buttons(uri: vscode.Uri, title: string, count: number) {
  const found = await until(async () => {
    const lenses = await vscode.commands.executeCommand<vscode.CodeLens[]>('vscode.executeCodeLensProvider', uri);
    const matching = lenses.filter(({ command }) => command?.title.includes(title));
    return matching.length === count && matching;
  });
  return (found || []).map(({ range, command }) => ({
    line: range.start.line,
    click: () => run(command?.command ?? '', ...(command?.arguments ?? [])),
  }));
}

async function shown(path: string, content: string | Uint8Array) {
  const uri = writeFile(path, content);
  const editor = await vscode.window.showTextDocument(uri);
  const type = (line: number, text: string) => editor.edit((edit) => edit.insert(new vscode.Position(line, 0), text));
  return { uri, document: editor.document, type };
}

const twoEdits = (path: string) => [
  ...readAndEdit(path, 'line 2.', 'first'),
  call('edit', { filePath: path, oldString: 'line 12.', newString: 'second' }),
];

test('one hunk is kept and one undone, byte for byte, and the model is told', async () => {
  const { turn, model } = await agent();
  const original = `caf\xe9\r\n${LINES}`;
  const { uri } = await shown('review/hunks.txt', Buffer.from(original, 'latin1'));
  await turn(...twoEdits('review/hunks.txt'));
  await (await buttons(uri, 'Keep', 2))[0]?.click();
  await (await buttons(uri, 'Undo', 1))[0]?.click();
  await buttons(uri, 'Keep', 0);
  assert.equal(onDisk(uri), original.replace('line 2.', 'first'));
  await turn();
  assert.match(
    model.requests.at(-1)?.raw ?? '',
    /undid one of the agent's changes to review\/hunks.txt.*-second\\n\+line 12/,
  );
});

test('marks follow typing across turns, and an undo leaves the typing unsaved', async () => {
  const { turn } = await agent();
  const { uri, document, type } = await shown('review/typing.txt', LINES);
  await turn(...twoEdits('review/typing.txt'));
  const saved = onDisk(uri);
  await type(0, 'mine\nmine\n');
  await turn(...readAndEdit('review/typing.txt', 'line 17.', 'third'));
  assert.deepEqual(
    (await buttons(uri, 'Undo', 3)).map(({ line }) => line),
    [4, 14, 19],
  );
  await type(14, 'my ');
  await (await buttons(uri, 'with your edits', 1))[0]?.click();
  await run('reins.undoFile', uri);
  assert.deepEqual([document.getText(), document.isDirty, onDisk(uri)], [`mine\nmine\n${LINES}`, true, saved]);
});

test('an edit of an unsaved buffer is undone after the user has saved it', async () => {
  const { turn } = await agent();
  const { uri, document, type } = await shown('review/saved.txt', `\uFEFF${LINES}`);
  await type(1, 'mine\n');
  await turn(...twoEdits('review/saved.txt'));
  await document.save();
  await run('reins.undoFile', uri);
  assert.equal(readFileSync(uri.fsPath, 'utf8'), `\uFEFF${LINES.replace('line 1.', 'mine\nline 1.')}`);
});

test('Undo in a file keeps the hunks that were kept, and removes a new file', async () => {
  const { turn } = await agent();
  const { uri } = await shown('review/partly.txt', LINES);
  const made = vscode.Uri.file(join(workspaceRoot, 'review/made.txt'));
  await turn(...twoEdits('review/partly.txt'), bash('echo x > review/made.txt'));
  await (await buttons(uri, 'Keep', 2))[1]?.click();
  await run('reins.undoFile', uri);
  await run('reins.undoFile', made);
  assert.deepEqual([onDisk(uri), existsSync(made.fsPath)], [LINES.replace('line 12.', 'second'), false]);
});

test('Keep All takes the marks away and changes nothing', async () => {
  const { turn } = await agent();
  const { uri } = await shown('review/all.txt', LINES);
  await turn(...twoEdits('review/all.txt'));
  await buttons(uri, 'Keep', 2);
  await run('reins.keepAll');
  await buttons(uri, 'Keep', 0);
  assert.match(onDisk(uri), /first[\s\S]*second/);
});

test("a save in the editor while a command runs is not the agent's", async () => {
  const { turn, session } = await agent();
  const { document, type } = await shown('review/meanwhile.txt', LINES);
  const started = join(workspaceRoot, 'review/started');
  const running = turn(bash('touch review/started; until [ -e "$HOME/review-go" ]; do sleep 0.05; done'));
  await until(() => existsSync(started));
  await type(0, 'mine\n');
  await document.save();
  writeFileSync(join(process.env.HOME ?? '', 'review-go'), '');
  await running;
  const changes = session.entries.findLast((entry) => entry.type === 'turn-end')?.changes;
  assert.deepEqual([changes?.files.map(({ path }) => path), changes?.uncovered], [[started], []]);
});

test('a function whose deletion was undone is not put back twice', async () => {
  const { turn } = await agent();
  const fn = (name: string, extra = '') => `function ${name}() {\n${extra}  return '${name}';\n}\n\n`;
  const { uri } = await shown('review/twice.js', fn('one') + fn('two'));
  const file = { filePath: 'review/twice.js' };
  await turn(call('read', file), call('write', { ...file, content: fn('one', '  log(1);\n  log(2);\n') }));
  await (await buttons(uri, 'Undo', 2))[1]?.click();
  await run('reins.undoFile', uri);
  assert.equal(onDisk(uri), fn('one') + fn('two'));
});

test('Undo above a renamed file undoes the rename whole', async () => {
  const { turn } = await agent();
  const old = writeFile('review/notes.md', LINES);
  await turn(bash('mv review/notes.md review/guide.md'));
  const renamed = vscode.Uri.file(join(workspaceRoot, 'review/guide.md'));
  await vscode.window.showTextDocument(renamed);
  await (await buttons(renamed, 'Undo', 1))[0]?.click();
  assert.deepEqual([onDisk(old), existsSync(renamed.fsPath)], [LINES, false]);
});

test('marks follow a file that the user renames', async () => {
  const { turn } = await agent();
  const { uri } = await shown('review/before.txt', LINES);
  await turn(...twoEdits('review/before.txt'));
  const renamed = vscode.Uri.file(join(workspaceRoot, 'review/after.txt'));
  const edit = new vscode.WorkspaceEdit();
  edit.renameFile(uri, renamed);
  await vscode.workspace.applyEdit(edit);
  await vscode.window.showTextDocument(renamed);
  await buttons(renamed, 'Undo', 2);
  await run('reins.undoFile', renamed);
  assert.equal(onDisk(renamed), LINES);
});

test('Undo on a new file with unsaved typing inside leaves no empty file', async () => {
  const { turn } = await agent();
  await turn(call('write', { filePath: 'review/fresh.txt', content: LINES }));
  const uri = vscode.Uri.file(join(workspaceRoot, 'review/fresh.txt'));
  const editor = await vscode.window.showTextDocument(uri);
  await editor.edit((edit) => edit.insert(new vscode.Position(3, 0), 'mine\n'));
  await (await buttons(uri, 'with your edits', 1))[0]?.click();
  await until(() => !vscode.workspace.textDocuments.some((each) => each.isDirty && each.uri.fsPath === uri.fsPath));
  assert.equal(existsSync(uri.fsPath), false);
});

test('a double click keeps one of two equal hunks', async () => {
  const { turn } = await agent();
  const { uri } = await shown('review/twins.txt', `same\n${LINES}same\n`);
  await turn(bash('sed -i s/same/equal/ review/twins.txt'));
  const [first] = await buttons(uri, 'Keep', 2);
  await Promise.all([first?.click(), first?.click()]);
  assert.deepEqual(
    (await buttons(uri, 'Keep', 1)).map(({ line }) => line),
    [21],
  );
});
