import assert from 'node:assert/strict';
import { readFileSync, symlinkSync } from 'node:fs';
import * as vscode from 'vscode';
import { openWorkspace } from '../../src/node/workspace';
import { editorFiles } from '../../src/vscode/files/editor-files';
import { editorLanguage } from '../../src/vscode/language/editor-language';
import { afterTest, test, until, workspaceRoot, writeFile } from '../support/editor/suite';
import { fileToolsIn } from '../support/file-tools';

const language = editorLanguage();
const tools = () => fileToolsIn(openWorkspace(workspaceRoot, process.env), { files: editorFiles(), language });
const onDisk = (uri: vscode.Uri) => readFileSync(uri.fsPath, 'latin1');
const tabCount = () => vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs).length;

async function show(uri: vscode.Uri): Promise<vscode.TextEditor> {
  afterTest(async () => {
    await vscode.window.showTextDocument(uri);
    await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor');
  });
  return vscode.window.showTextDocument(uri, { preview: false });
}

async function typeAtStart(uri: vscode.Uri, text: string): Promise<vscode.TextDocument> {
  await setting('files.autoSave', 'off');
  const editor = await show(uri);
  await editor.edit((builder) => builder.insert(new vscode.Position(0, 0), text));
  await until(() => editor.document.isDirty);
  return editor.document;
}

async function setting(key: string, value: unknown): Promise<void> {
  const config = vscode.workspace.getConfiguration();
  const old = config.inspect(key)?.globalValue;
  if (old === value) return;
  afterTest(() => config.update(key, old, true));
  await config.update(key, value, true);
}

async function undoOnce(document: vscode.TextDocument): Promise<string> {
  const { version } = document;
  await vscode.commands.executeCommand('workbench.action.focusActiveEditorGroup');
  await vscode.commands.executeCommand('undo');
  await until(() => document.version > version);
  return document.getText();
}

test('an edit goes beside unsaved typing, is one undo step and saves nothing', async () => {
  const uri = writeFile('files/typing.txt', 'a\r\nb\r\nc\r\n');
  symlinkSync(uri.fsPath, `${uri.fsPath}.link`);
  const document = await typeAtStart(uri, 'typed\n');
  const { read, edit, patch, call, writes } = tools();

  assert.match((await read('files/typing.txt')).output, /^1\|typed\n2\|a\n.*unsaved changes.*disk differs/s);
  assert.match((await edit('files/typing.txt.link', 'a\nb\nc', 'A\nb\nC\nD')).output, /unsaved typing/);
  assert.match((await patch('*** Delete File: files/typing.txt')).output, /has unsaved changes/);
  assert.match((await call('grep', { pattern: 'typed', path: 'files' })).output, /unsaved changes in: files\/typing/);
  assert.deepEqual([document.getText(), document.isDirty], ['typed\r\nA\r\nb\r\nC\r\nD\r\n', true]);
  assert.equal(onDisk(uri), 'a\r\nb\r\nc\r\n');
  assert.deepEqual(
    writes.map(({ unsaved }) => unsaved),
    [true],
  );
  assert.equal(await undoOnce(document), 'typed\r\na\r\nb\r\nc\r\n');
});

test('typing while the approval is open stops the edit', async () => {
  const uri = writeFile('files/approval.txt', 'a\n');
  const { prepare, run } = tools();
  const action = await prepare('edit', { filePath: 'files/approval.txt', oldString: 'a', newString: 'b' });
  const document = await typeAtStart(uri, 'typed ');
  assert.match((await run(action)).output, /changed while this call was waiting/);
  assert.deepEqual([document.getText(), onDisk(uri)], ['typed a\n', 'a\n']);
});

test('a save while the approval is open does not stop the edit', async () => {
  const uri = writeFile('files/saved.txt', 'a\r\n');
  const document = await typeAtStart(uri, 'typed ');
  const { prepare, run } = tools();
  const action = await prepare('edit', { filePath: 'files/saved.txt', oldString: 'a', newString: 'b\nc' });
  await document.save();
  await until(() => !document.isDirty);
  assert.equal((await run(action)).output, 'Edited files/saved.txt (+2 -1).');
  assert.equal(onDisk(uri), 'typed b\r\nc\r\n');
});

test('a file that no language server cares for is not even opened', async () => {
  const { fsPath } = writeFile('files/notes.rst', 'a\n');
  assert.equal((await tools().edit(fsPath, 'a', 'b')).output, 'Edited files/notes.rst (+1 -1).');
  assert.ok(vscode.workspace.textDocuments.every(({ uri }) => uri.fsPath !== fsPath));
});

test('an open, saved file keeps its exact bytes, is not formatted, and has one undo step for each edit', async () => {
  await setting('files.trimTrailingWhitespace', true);
  let saves = 0;
  const listener = vscode.workspace.onWillSaveTextDocument(() => saves++);
  afterTest(() => listener.dispose());
  const uri = writeFile('files/mixed.txt', '\uFEFFp  \r\nq\nr\r\n');
  const { document } = await show(uri);
  const { edit } = tools();

  await edit('files/mixed.txt', 'q', 'Q');
  await until(() => document.getText().includes('Q'));
  await edit('files/mixed.txt', 'r', 'R');
  await until(() => document.getText().includes('R'));
  assert.deepEqual([onDisk(uri), document.isDirty, saves], ['\xef\xbb\xbfp  \r\nQ\nR\r\n', false, 0]);
  await setting('files.autoSave', 'off');
  assert.equal(await undoOnce(document), 'p  \r\nQ\r\nr\r\n');
});

test('files.encoding is honoured, on disk and in a buffer', async () => {
  await setting('files.encoding', 'windows1251');
  const uri = writeFile('files/cyrillic.txt', Buffer.from('\xc4\xe0\n', 'latin1'));
  const { edit } = tools();
  await edit('files/cyrillic.txt', 'Да', 'Нет');
  assert.equal(onDisk(uri), '\xcd\xe5\xf2\n');
  await typeAtStart(uri, 'x');
  assert.match((await edit('files/cyrillic.txt', 'Нет', '日')).output, /windows1251, which cannot hold/);
});

const SUM = 'export function sum(a: number, b: number) {\n  return a + b;\n}\n';

function typeScriptProject(folder: string) {
  writeFile(`${folder}/tsconfig.json`, '{"compilerOptions": {"strict": true, "lib": ["es5"], "types": []}}');
  return {
    sum: writeFile(`${folder}/sum.ts`, `// sum adds\n${SUM}`),
    one: writeFile(`${folder}/one.ts`, "\uFEFFimport { sum } from './sum';\r\nexport const one = sum(0, 1);\n"),
    two: writeFile(`${folder}/two.ts`, "import { sum } from './sum';\nexport const two: string = sum(1, 1);\n"),
  };
}

test('an edit while TypeScript starts calls no old error new', async () => {
  const { two } = typeScriptProject('files/cold');
  const { output } = await tools().edit('files/cold/two.ts', 'sum(1, 1)', 'sum(2, 2)');
  assert.equal(output, 'Edited files/cold/two.ts (+1 -1).');
  assert.match(onDisk(two), /sum\(2, 2\)/);
});

test('a type error that an edit brings in comes back, old ones do not, and no tab opens', async () => {
  const { one } = typeScriptProject('files/errors');
  const { edit, call, overwrite } = tools();
  const diagnostics = await call('lsp', { operation: 'diagnostics', filePath: 'files/errors/two.ts' });
  assert.match(diagnostics.output, /^files\/errors\/two\.ts:2:14 error: Type 'number' is not assignable/);
  const editor = await show(one);
  const tabs = tabCount();

  const broken = await edit('files/errors/two.ts', 'export', 'sum(true, 1);\nexport');
  assert.match(broken.output, /New errors:\nfiles\/errors\/two\.ts:2:5 error: Argument of type 'boolean'[^\n]*$/);
  assert.doesNotMatch((await edit('files/errors/two.ts', 'true', '1')).output, /New errors/);
  const caller = await edit('files/errors/sum.ts', 'b: number', 'b: number, c: number');
  assert.match(caller.output, /one\.ts:2:20 error: Expected 3 arguments/);
  assert.match((await overwrite('files/errors/new.ts', 'export const n: number = "";\n')).output, /new\.ts:1:14 error/);
  assert.deepEqual([vscode.window.activeTextEditor?.document, tabCount()], [editor.document, tabs]);
});

test('a changed signature brings the errors of closed files that use it', async () => {
  await language.problems(typeScriptProject('files/closed').sum.fsPath);
  const { output } = await tools().edit('files/closed/sum.ts', 'b: number', 'b: number, c: number');
  assert.match(output, /one\.ts:2:20 error: Expected 3 arguments/);
  assert.match(output, /two\.ts:2:\d+ error: Expected 3 arguments/);
  assert.doesNotMatch(output, /not assignable/);
});

test('definition, references, hover and symbols', async () => {
  typeScriptProject('files/ask');
  const ask = async (operation: string, file: string, more = {}) =>
    (await tools().call('lsp', { operation, filePath: `files/ask/${file}`, ...more })).output;
  assert.equal(
    await ask('definition', 'one.ts', { line: 2, character: 21 }),
    'files/ask/sum.ts:2:17 export function sum(a: number, b: number) {',
  );
  assert.equal((await ask('references', 'sum.ts', { symbol: 'sum' })).split('\n').length, 5);
  assert.match(await ask('hover', 'two.ts', { symbol: 'sum', line: 2 }), /sum\(a: number, b: number\): number/);
  assert.equal(await ask('symbols', 'sum.ts'), '2|function sum');
  assert.match(await ask('hover', 'two.ts', { symbol: 'absent' }), /is not in this file/);
});

test('a rename across three files is previewed, judged and written as an edit of each', async () => {
  const { sum, one, two } = typeScriptProject('files/rename');
  const typing = await typeAtStart(two, '// typed\n');
  const { prepare, run } = tools();
  const action = await prepare('lsp', { operation: 'rename', filePath: sum.fsPath, symbol: 'sum', newName: 'add' });

  const paths = [one, sum, two].map(({ fsPath }) => fsPath);
  const preview = await action.preview?.();
  assert.deepEqual(preview?.kind === 'diff' ? preview.files.map(({ path }) => path).sort() : preview, paths);
  const edited = action.needs.flatMap((need) => (need.kind === 'path' && need.name === 'edit' ? [need.path] : []));
  assert.deepEqual(edited.sort(), paths);
  assert.equal(onDisk(sum), `// sum adds\n${SUM}`);

  const { output } = await run(action);
  assert.equal(onDisk(sum), `// sum adds\n${SUM.replace('sum', 'add')}`);
  assert.equal(onDisk(one), "\xef\xbb\xbfimport { add } from './sum';\r\nexport const one = add(0, 1);\n");
  assert.equal(typing.getText(), "// typed\nimport { add } from './sum';\nexport const two: string = add(1, 1);\n");
  assert.doesNotMatch(output, /New errors/);
});

test('the errors that another language server publishes come back too', async () => {
  const collection = vscode.languages.createDiagnosticCollection('bad words');
  const check = (document: vscode.TextDocument) => {
    if (!document.fileName.endsWith('.words')) return;
    const found = [...document.getText().matchAll(/bad\d/g)].map(({ 0: word, index }) => {
      const at = document.positionAt(index);
      return new vscode.Diagnostic(new vscode.Range(at, at), `${word} is bad`);
    });
    collection.set(document.uri, found);
  };
  const listener = vscode.workspace.onDidChangeTextDocument(({ document }) => check(document));
  afterTest(() => vscode.Disposable.from(collection, listener).dispose());
  check((await show(writeFile('files/a.words', 'bad1\ngood\n'))).document);

  const { output } = await tools().edit('files/a.words', 'good', 'bad2');
  assert.match(output, /New errors:\nfiles\/a\.words:2:1 error: bad2 is bad$/);
});

test('a first report that comes only after the write is not taken for new errors', async () => {
  const collection = vscode.languages.createDiagnosticCollection('late');
  const old = [new vscode.Diagnostic(new vscode.Range(0, 0, 0, 0), 'an old error')];
  afterTest(() => collection.dispose());
  collection.set(writeFile('files/other.late', ''), old);
  const uri = writeFile('files/a.late', 'a\n');

  const check = await language.watchErrors([{ path: uri.fsPath }], new AbortController().signal);
  collection.set(uri, old);
  assert.deepEqual(await check(), []);
});
