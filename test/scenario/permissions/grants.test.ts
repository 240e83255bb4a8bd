import { expect, test } from 'vitest';
import { scenario } from '../../support/scenario';
import { call } from '../../support/scripted-model';

const bash = (command: string, workdir?: string) => call('bash', { command, workdir });

test.each(['session', 'workspace'] as const)(
  '"Always" for the %s belongs to the folder whose rules asked',
  async (scope) => {
    const s = await scenario({ files: { '../b/notes.txt': '' }, otherRoots: ['../b'] });
    const other = s.path('../b');
    await s.start([bash('make check', other), bash('make check', other), bash('make check')]);
    const [first] = await s.pending();
    expect(first).toMatchObject({ proposals: [{ pattern: 'make check', root: other }] });
    await s.answer(first, { kind: 'always', scope, grants: [{ name: 'bash', pattern: 'make check' }] });
    expect(await s.pending()).toMatchObject([{ preview: { folder: s.root } }]);
    expect(s.session.entries.filter(({ type }) => type === 'result')).toHaveLength(2);
  },
);

test("a grant of the session's folder does not answer another folder's ask", async () => {
  const s = await scenario({ files: { '../b/notes.txt': '' }, otherRoots: ['../b'] });
  s.session.services.grants.add([{ name: 'edit', pattern: '*' }]);
  await s.run(
    ['a.txt', '../b/a.txt'].map((filePath) => call('write', { filePath, content: 'x' })),
    { autoApprove: false },
  );
  expect(s.shell('ls . ../b | grep -c a.txt').trim()).toBe('1');
  expect(s.text('a.txt')).toBe('x');
});

test('a grant that one window revoked stays revoked when another adds one', async () => {
  const s = await scenario();
  const [make, edits] = [
    { name: 'bash', pattern: 'make *' },
    { name: 'edit', pattern: '*' },
  ];
  await s.session.send({ type: 'grant', grant: make });
  const other = s.open(s.session.id).session;
  await s.session.send({ type: 'revoke', grant: make });
  await other.send({ type: 'grant', grant: edits });
  expect(s.open(s.session.id).session.grants).toEqual([edits]);
});

test.each([false, true])('the scratch folder never asks, with the sandbox enabled: %s', async (enabled) => {
  const s = await scenario({ config: { sandbox: { enabled } } });
  const { scratch } = s.workspace;
  const steps = [
    bash(`echo LOGGED > ${scratch}/out.log && mkdir ${scratch}/more && cat ${scratch}/out.log`),
    call('write', { filePath: `${scratch}/more/a.txt`, content: 'x' }),
  ];
  await s.run(steps, { autoApprove: false });
  expect(steps.map((step) => s.result(step).status)).toEqual(['done', 'done']);
  expect(s.result(steps[0]).output).toContain('LOGGED');
  expect(JSON.stringify(s.model.requests[0])).toContain(scratch);
});

test('a link in the scratch folder opens nothing else', async () => {
  const s = await scenario({ files: { '../outside/far.txt': 'far' } });
  const { scratch } = s.workspace;
  s.shell(`mkdir -p ${scratch} && ln -s ${s.outside} ${scratch}/door`);
  await s.run([bash(`echo x > ${scratch}/door/far.txt`)], { autoApprove: false });
  expect(s.text('../outside/far.txt')).toBe('far');
});

test('accepting edits covers a move, but not one that replaces a file', async () => {
  const s = await scenario({ files: { a: '1', b: '2' } });
  await s.session.send({ type: 'choose', choices: { autoAccept: 'edits' } });
  await s.start([bash('mkdir lib && mv a lib'), bash('mv b lib/a')]);
  expect(await s.pending()).toMatchObject([{ title: 'mv b lib/a' }]);
  expect(s.text('lib/a')).toBe('1');
});

test("a read-only agent's refusal of an edit gives its reason", async () => {
  const s = await scenario();
  const step = call('write', { filePath: 'a.txt', content: 'x' });
  await s.session.send({ type: 'choose', choices: { agent: 'plan' } });
  await s.run([step]);
  expect(s.result(step).output).toContain('edit is denied. The plan agent is read-only');
});
