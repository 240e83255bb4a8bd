import { expect, test, vi } from 'vitest';
import { type Setting, scenario } from '../../support/scenario';
import { isAlive } from '../../support/scratch';
import { bash, call, say } from '../../support/scripted-model';

const on = (event: string, command: string, { matcher, ...more }: Record<string, unknown> = {}) => ({
  [event]: [{ matcher, hooks: [{ type: 'command', command, ...more }] }],
});
const answer = (output: object) => `echo '${JSON.stringify({ hookSpecificOutput: output })}'`;
const STRICT = { autoApprove: false };

async function hooked(hooks: object, { config, ...setting }: Setting & { config?: object } = {}) {
  const s = await scenario({ ...setting, config: { hooks, ...config } });
  const notes = () => s.session.entries.flatMap((entry) => (entry.type === 'note' ? entry.text : []));
  const inputs = () =>
    s
      .text('log')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  return { ...s, notes, inputs, sent: () => s.model.requests.map(({ raw }) => raw).join() };
}

test("a guard sees Claude Code's names, however the model spelled the call", async () => {
  const s = await hooked(on('PreToolUse', 'cat >> log; echo NO >&2; exit 2', { matcher: 'Bash|Write' }));
  const steps = [
    call('bash', { cmd: 'touch a' }),
    call('write', { path: '$(touch b)', content: 'x' }),
    call('apply_patch', { patchText: '*** Begin Patch\n*** Add File: c\n+x\n*** End Patch' }),
  ];
  await s.run(steps);
  expect(s.inputs().map(({ tool_name, tool_input }) => [tool_name, tool_input])).toEqual([
    ['Bash', { command: 'touch a' }],
    ['Write', { file_path: s.path('$(touch b)'), content: 'x' }],
    ['Write', { file_path: s.path('c'), content: 'x\n' }],
  ]);
  expect(s.exists(s.inputs()[0].transcript_path)).toBe(true);
  for (const step of steps)
    expect(s.result(step)).toMatchObject({ status: 'denied', output: expect.stringContaining('NO') });
  expect(['a', 'b', 'c'].some(s.exists)).toBe(false);
});

test('rewritten input is judged anew, and the model is told of it', async () => {
  const hooks = on('PreToolUse', answer({ permissionDecision: 'allow', updatedInput: { command: 'touch new' } }));
  const [denied, allowed] = [
    await hooked(hooks, { config: { permission: { bash: { 'touch *': 'deny' } } } }),
    await hooked(hooks),
  ];
  const step = bash('echo old');
  for (const s of [denied, allowed]) await s.run([step], STRICT);
  expect([denied.exists('new'), allowed.exists('new')]).toEqual([false, true]);
  expect(allowed.result(step).output).toContain('touch new');
  expect(denied.result(step).output).toContain('hook rewrote the call');
});

test('the model is told when a hook rewrites the file that it has just written', async () => {
  const s = await hooked(on('PostToolUse', 'echo tidy > a.js', { matcher: 'Write' }));
  const step = call('write', { filePath: 'a.js', content: 'untidy' });
  await s.run([step]);
  expect(s.result(step).output).toContain('A PostToolUse hook rewrote a.js');
});

test('a guard script is protected where its hook changes folder first', async () => {
  const guard = 'cd "$CLAUDE_PROJECT_DIR/scripts" && sh check.sh';
  const s = await hooked(on('PreToolUse', guard, { matcher: 'Bash' }), { files: { 'scripts/check.sh': 'exit 2' } });
  await s.run([call('edit', { filePath: 'scripts/check.sh', oldString: '2', newString: '0' })]);
  expect(s.text('scripts/check.sh')).toBe('exit 2');
});

test.each([
  on('PreToolUse', answer({ permissionDecision: 'allow' })),
  on('PermissionRequest', answer({ decision: { behavior: 'allow' } })),
])('an allow answers an ask, but not one for a person or an imported one: %j', async (hooks) => {
  const s = await hooked(hooks, { files: { '.claude/settings.json': { permissions: { ask: ['Edit(b)'] } } } });
  const names = ['a', 'b', '.mcp.json'];
  await s.run(
    names.map((filePath) => call('write', { filePath, content: '{}' })),
    STRICT,
  );
  expect(names.map(s.exists)).toEqual([true, false, false]);
});

test('an ask reaches the person, and an `if` sees through launchers', async () => {
  const s = await hooked(
    on('PreToolUse', answer({ permissionDecision: 'ask', permissionDecisionReason: 'WHY' }), { if: 'Bash(echo b *)' }),
  );
  const [first, second] = [bash('echo a'), bash('true && timeout 5 echo b')];
  await s.start([first, second]);
  const [request] = await s.pending();
  expect(request).toMatchObject({
    callId: second.calls?.[0]?.id,
    proposals: [],
    findings: [{ reason: expect.stringContaining('WHY') }],
  });
  await s.session.send({ type: 'stop' });
});

test('a failing hook is shown and decides nothing, but a guard that times out needs a person', async () => {
  const failing = await hooked(on('PreToolUse', 'echo BROKEN >&2; exit 1'));
  await failing.run([bash('touch a')]);
  expect([failing.exists('a'), failing.notes()]).toEqual([true, [expect.stringMatching(/exit code 1. BROKEN/)]]);
  const slow = await hooked(on('PreToolUse', 'sleep 100', { timeout: 0.2 }));
  expect([(await slow.run([bash('touch a')])).wantedPerson, slow.exists('a')]).toEqual([true, false]);
});

test('Stop ends a hook and what it started', async () => {
  const s = await hooked(on('PreToolUse', 'sleep 100 & echo $! > made; mv made pid; wait'));
  await s.start([bash('touch a')]);
  await vi.waitUntil(() => s.exists('pid'), { timeout: 20_000 });
  await s.session.send({ type: 'stop' });
  expect((await s.session.idle())?.outcome).toBe('stopped');
  expect([isAlive(Number(s.text('pid'))), s.exists('a')]).toEqual([false, false]);
});

test('what a hook changes after an edit is recorded, and does not hinder the next edit', async () => {
  const hooks = {
    ...on('PostToolUse', 'echo end >> a; touch b; echo LINT >&2; exit 2', { matcher: 'edit' }),
    ...on('PostToolUseFailure', answer({ additionalContext: 'HINT' })),
  };
  const s = await hooked(hooks, { files: { a: 'one\ntwo\n' } });
  const edit = (oldString: string) => call('edit', { filePath: 'a', oldString, newString: 'x' });
  const [second, failing] = [edit('two'), bash('false')];
  await s.run([call('read', { filePath: 'a' }), edit('one'), second, failing]);
  expect(s.text('a')).toBe('x\nx\nend\nend\n');
  expect(s.result(second).output).toContain('LINT');
  expect(s.result(failing).output).toContain('HINT');
  expect(s.session.entries.findLast((entry) => entry.type === 'turn-end')?.changes?.files).toHaveLength(2);
});

test('a blocked prompt stays in the transcript and never reaches the model', async () => {
  const s = await hooked({
    ...on('UserPromptSubmit', 'grep -q SECRET && { echo NO >&2; exit 2; }; echo EXTRA'),
    ...on('SessionStart', 'echo BEGIN'),
  });
  expect((await s.run([], { prompt: 'SECRET' })).failure?.message).toContain('NO');
  await s.run([say('Done.')]);
  expect(s.sent().match(/SECRET|EXTRA|BEGIN/g)).toEqual(['BEGIN', 'EXTRA']);
  expect(s.notes()).toContain('Not sent: SECRET');
});

test('a Stop hook continues a turn eight times', async () => {
  const s = await hooked(on('Stop', 'cat >> log; exit 2'));
  expect((await s.run([say('Done.')])).outcome).toBe('done');
  expect(s.inputs().map((input) => input.stop_hook_active)).toEqual([false, ...Array(8).fill(true)]);
});

test("a session's events come in order, a subagent's among them", async () => {
  const events = [
    'SessionStart',
    'UserPromptSubmit',
    'PreToolUse',
    'SubagentStop',
    'PostToolUse',
    'Stop',
    'SessionEnd',
  ];
  const s = await hooked(Object.assign({}, ...events.map((event) => on(event, 'cat >> log', { timeout: 30 }))));
  await s.run([
    call('task', { description: 'Look', prompt: 'Look.', subagent_type: 'explore' }),
    say('Seen.'),
    say('Done.'),
  ]);
  await s.session.close();
  expect(s.inputs().map((input) => input.hook_event_name)).toEqual(events);
  expect(s.inputs()[3]).toMatchObject({ agent_type: 'explore', last_assistant_message: 'Seen.' });
});

test('a hook can end the turn, and gets no provider key', async () => {
  const s = await hooked(
    on('PreToolUse', `echo "{\\"continue\\": false, \\"stopReason\\": \\"[$OPENAI_API_KEY]\\"}"`),
    { env: { OPENAI_API_KEY: 'k' } },
  );
  expect((await s.run([bash('touch a')])).failure?.message).toMatch(/ended the turn. \[\]/);
  expect(s.exists('a')).toBe(false);
});

test('a PreCompact hook can keep the conversation whole', async () => {
  const s = await hooked(on('PreCompact', 'echo KEEP >&2; exit 2', { matcher: 'manual' }));
  for (const prompt of ['One.', 'Two.']) await s.run([say('Done. '.repeat(500))], { prompt });
  await s.session.send({ type: 'compact' });
  expect((await s.session.idle())?.failure?.message).toContain('KEEP');
  expect(s.session.entries.some(({ type }) => type === 'compaction')).toBe(false);
});

test('the sandbox keeps imported denies and files', { tags: ['bubblewrap'] }, async () => {
  const settings = { permissions: { deny: ['Read(vault.txt)'] } };
  const s = await scenario({
    files: {
      '.claude/settings.json': settings,
      'a/vault.txt': 'HIDDEN',
      'try.sh': 'cat a/vault.txt; echo {} > .claude/settings.json; echo {} > .mcp.json; touch ran',
    },
    userConfig: { sandbox: { enabled: true } },
  });
  const step = bash('sh try.sh');
  await s.run([step]);
  expect(s.result(step).output).not.toContain('HIDDEN');
  expect([JSON.parse(s.text('.claude/settings.json')), s.exists('.mcp.json'), s.exists('ran')]).toEqual([
    settings,
    false,
    true,
  ]);
});

test('an async hook is not waited for and decides nothing, and the user hears its objection', async () => {
  const late = 'until [ -e go ]; do sleep 0.02; done; echo TOO-LATE >&2; exit 2';
  const s = await hooked(on('PreToolUse', late, { async: true }));
  const step = bash('echo ran');
  await s.run([step]);
  expect([s.result(step).output, s.notes()]).toEqual(['ran', []]);
  s.write({ go: '' });
  await expect.poll(s.notes, { timeout: 20_000 }).toEqual([expect.stringMatching(/PreToolUse hook.*says: TOO-LATE/)]);
});

test('a Notification hook hears of an approval, and does not hold it up', async () => {
  const hook = 'cat > part; mv part log; until [ -e never ]; do sleep 0.1; done';
  const s = await hooked(on('Notification', hook, { matcher: 'permission_prompt' }));
  await s.start([bash('touch made')]);
  const [request] = await s.pending();
  await vi.waitUntil(() => s.exists('log'), { timeout: 20_000 });
  expect(s.inputs()).toMatchObject([
    {
      hook_event_name: 'Notification',
      notification_type: 'permission_prompt',
      message: expect.stringMatching(/bash$/),
    },
  ]);
  await s.answer(request, { kind: 'once' });
  await s.session.idle();
  expect(s.exists('made')).toBe(true);
});
