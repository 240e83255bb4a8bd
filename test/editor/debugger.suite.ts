import assert from 'node:assert/strict';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { scriptedSession } from '../support/editor/session';
import { afterTest, test, until, workspaceRoot, writeFile } from '../support/editor/suite';
import { call, type ScriptStep, say } from '../support/scripted-model';

const SUM = `function sum(list) {
  let total = 0;
  for (const each of list) {
    total += each;
  }
  return total;
}
const result = sum([1, '2', 3]);
require('fs').writeFileSync('debug/result.txt', result);
console.log('result', result);
`;
const debug = (action: string, more = {}) => call('debugger', { action, ...more });
const at = (line: number, more = {}) => ({ filePath: 'debug/sum.js', line, ...more });
const start = (...breakpoints: object[]) => debug('start', { program: 'debug/sum.js', breakpoints });

// `activeDebugSession` can go on naming a session that has ended.
const running = new Set<vscode.DebugSession>();
vscode.debug.onDidStartDebugSession((session) => running.add(session));
vscode.debug.onDidTerminateDebugSession((session) => running.delete(session));
const allEnded = () => until(() => running.size === 0, 15_000);

async function agent({ config = {}, context = 100_000 } = {}) {
  const { model, session } = await scriptedSession(config, { model: { limit: { context, output: 500 } } });
  const uri = writeFile('debug/sum.js', SUM);
  afterTest(async () => {
    vscode.debug.removeBreakpoints(vscode.debug.breakpoints);
    for (const each of running) if (!each.parentSession) await vscode.debug.stopDebugging(each);
    await allEnded();
  });
  /** Gives what the model was told about each call. */
  async function turn(...script: ScriptStep[]) {
    const from = session.entries.length;
    model.script(...script);
    await session.runUnattended({ text: 'Do it.' }, { autoApprove: true });
    return session.entries.slice(from).flatMap((entry) => (entry.type === 'result' ? entry.output : []));
  }
  return { model, session, turn, uri };
}

const breakAt = (uri: vscode.Uri, line: number, enabled = true) =>
  vscode.debug.addBreakpoints([
    new vscode.SourceBreakpoint(new vscode.Location(uri, new vscode.Position(line - 1, 0)), enabled),
  ]);

test("pauses, steps and evaluates, undo covers the program, and only the user's breakpoint stays", async () => {
  const { turn, session, uri } = await agent();
  breakAt(uri, 2, false);
  writeFile('debug/unused.js', 'let a = 1;\n');
  const unused = { filePath: 'debug/unused.js', line: 1 };
  const [paused, stepped, value, wrong, moved, ended] = await turn(
    start(at(4, { condition: 'each === "2"' }), at(2)),
    debug('next'),
    debug('evaluate', { expression: '({ kind: typeof total })' }),
    debug('evaluate', { expression: 'missing' }),
    debug('continue', { breakpoints: [at(9), unused] }),
    debug('continue'),
  );
  assert.match(paused, /No breakpoint was set at debug\/sum.js:2/);
  assert.match(paused, /Paused \(breakpoint\) at debug\/sum.js:4 in \S*sum\n[\s\S]*> 4: {5}total \+= each/);
  assert.match(paused, /each = '2'[\s\S]*total = 1\n[\s\S]*Stack:\n.*:4 in .*\n.*sum.js:8/);
  assert.match(stepped, /Paused \(step\)[\s\S]*total = '12'/);
  assert.match(value, /kind = 'string'/);
  assert.match(wrong, /missing is not defined/);
  assert.match(moved, /at debug\/sum.js:9/);
  assert.match(ended, /The program ended[\s\S]*never bound: debug\/unused.js:1\. [\s\S]*result 123/);
  assert.deepEqual(
    vscode.debug.breakpoints.map(({ enabled }) => enabled),
    [false],
  );
  const changed = session.entries.findLast((entry) => entry.type === 'turn-end')?.changes?.files;
  assert.deepEqual(
    changed?.map(({ path }) => path),
    [join(workspaceRoot, 'debug/result.txt')],
  );
});

test('an exception, an endless loop, a waiting server and bad input each end in a clear result', async () => {
  const { turn } = await agent();
  writeFile('debug/throws.js', 'function name(user) {\n  return user.name;\n}\nname(null);\n');
  writeFile('debug/loops.js', 'let turns = 0;\nwhile (true) {\n  turns++;\n}\n');
  writeFile('debug/waits.js', 'setTimeout(() => {}, 1e6);\n');
  const [early, missing, unknown, thrown, died, , looping, , waiting] = await turn(
    debug('next'),
    debug('start', { program: 'debug/none.js' }),
    debug('start', { configuration: 'None' }),
    debug('start', { program: 'debug/throws.js' }),
    debug('continue'),
    debug('start', { program: 'debug/loops.js', breakpoints: [{ filePath: 'debug/loops.js', line: 2 }] }),
    debug('continue', { breakpoints: [], timeout: 500 }),
    debug('start', { program: 'debug/waits.js', breakpoints: [{ filePath: 'debug/waits.js', line: 1 }] }),
    debug('continue', { timeout: 2000 }),
  );
  assert.match(early, /No program is being debugged/);
  assert.match(missing, /none.js is not a file/);
  assert.match(unknown, /There is no configuration "None"/);
  assert.match(
    thrown,
    /Paused \(exception\) at debug\/throws.js:2[\s\S]*Cannot read properties of null[\s\S]*user = null/,
  );
  assert.match(died, /The program ended[\s\S]*TypeError/);
  assert.match(looping, /No pause within 0.5 s[\s\S]*debug\/loops.js[\s\S]*turns = \d+[\s\S]*is running/);
  assert.match(waiting, /No pause within 2 s. It seems to be waiting/);
  await allEnded();
});

test('a program that the user steps is theirs, and outlives the turn', async () => {
  const { turn } = await agent();
  const stepOver = async () => {
    const before = await until(
      () => vscode.debug.activeStackItem instanceof vscode.DebugStackFrame && vscode.debug.activeStackItem,
    );
    await vscode.commands.executeCommand('workbench.action.debug.stepOver');
    await until(
      () => vscode.debug.activeStackItem instanceof vscode.DebugStackFrame && vscode.debug.activeStackItem !== before,
    );
    return debug('continue');
  };
  const [, refused] = await turn(start(at(2)), stepOver);
  assert.match(refused, /The user has moved the program on[\s\S]*sum.js:3/);
  assert.equal(vscode.debug.breakpoints.length, 0);
  assert.match((await turn(debug('inspect')))[0], /sum.js:3/);
});

test('a read-only agent cannot start, and leaving the sandbox needs a person', async () => {
  const { turn, session } = await agent({ config: { permission: 'allow', sandbox: { enabled: true } } });
  assert.match((await turn(start()))[0], /needs a person.*outside the sandbox/s);
  await session.send({ type: 'choose', choices: { agent: 'plan' } });
  assert.match((await turn(start()))[0], /Denied.*can only inspect/s);
});

test('a model with a small window is not sent the tool', async () => {
  const { turn, model } = await agent({ context: 4096 });
  await turn(say('Hello.'));
  assert.deepEqual(
    ['bash', 'debugger'].map((name) => model.requests[0].tools.includes(name)),
    [true, false],
  );
});

test('Stop ends the wait and the program', async () => {
  const { turn, session } = await agent();
  writeFile('debug/waits.js', 'setTimeout(() => {}, 1e6);\n');
  const results = turn(debug('start', { program: 'debug/waits.js', breakpoints: [at(2)] }));
  await until(() => running.size === 2);
  await session.send({ type: 'stop' });
  assert.match((await results)[0], /Interrupted/);
  await allEnded();
  assert.equal(vscode.debug.breakpoints.length, 0);
});

test('a task that fails before the launch is named at once', async () => {
  const { turn } = await agent();
  const settings = vscode.workspace.getConfiguration('debug');
  await settings.update('onTaskErrors', 'abort', vscode.ConfigurationTarget.Global);
  const configuration = { name: 'Built', type: 'node', request: 'launch', program: 'x.js', preLaunchTask: 'compile' };
  const tasks = [{ label: 'compile', type: 'process', command: 'sh', args: ['-c', 'exit 2'], problemMatcher: [] }];
  const [launch, taskList] = ['launch', 'tasks'].map((section) =>
    vscode.workspace.getConfiguration(section, vscode.Uri.file(workspaceRoot)),
  );
  await taskList.update('version', '2.0.0');
  await taskList.update('tasks', tasks);
  await launch.update('configurations', [configuration]);
  afterTest(async () => {
    await launch.update('configurations', undefined);
    await taskList.update('tasks', undefined);
    await settings.update('onTaskErrors', undefined, vscode.ConfigurationTarget.Global);
  });
  await until(async () => (await vscode.tasks.fetchTasks()).some(({ name }) => name === 'compile'));
  const [result] = await turn(debug('start', { configuration: 'Built' }));
  assert.match(result, /The task "compile" failed with exit code 2/);
});
