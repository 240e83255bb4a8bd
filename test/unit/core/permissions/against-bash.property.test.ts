import { spawnSync } from 'node:child_process';
import { readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { ToolError } from '../../../../src/core/base/errors';
import { policyFor } from '../../../support/policy';
import { link } from '../../../support/scratch';
import { lineFor, STUBS, TOOLS } from './shell-grammar';

const RUNS = Number(process.env.REINS_RUNS ?? 300);
const FIRST_SEED = Number(process.env.REINS_SEED ?? 1);
const SECRETS = ['secret0', 'secret1', 'sub/secret0', 'sub/secret1'];

test('whatever bash runs, writes or prints was judged, unless the line is unknowable', {
  timeout: 60_000 + RUNS * 500,
}, async () => {
  const project = policyFor({
    permission: {
      bash: { '*': 'allow', ...Object.fromEntries(STUBS.map((name) => [`${name} *`, 'deny'])) },
      edit: 'deny',
      read: { '*secret?': 'deny' },
    },
  });
  const [bin, log, folder] = [project.path('../bin'), project.path('../calls'), project.path('work')];
  const located = project
    .shell(`type -P ${TOOLS.join(' ')}`)
    .trim()
    .split('\n');
  project.write({
    ...Object.fromEntries(located.map((path) => [join(bin, basename(path)), link(path)])),
    ...Object.fromEntries(STUBS.map((name) => [join(bin, name), `#!/bin/sh\necho ${name} >> '${log}'\n`])),
  });
  const env = { PATH: bin, HOME: folder, FUNCNEST: '5' };

  const missed: string[] = [];
  let checked = 0;
  for (let seed = FIRST_SEED; seed < FIRST_SEED + RUNS; seed++) {
    rmSync(folder, { recursive: true, force: true });
    project.write({ [log]: '', ...Object.fromEntries(SECRETS.map((name) => [join(folder, name), `<${name}>\n`])) });
    const line = lineFor(seed);
    const deciding = project.policy().decide([{ ...project.command(line), folder, env }]);
    // A line that is refused outright never runs.
    const findings = (await deciding.catch((error) => expect(error).toBeInstanceOf(ToolError)))?.findings;
    if (!findings || findings.some(({ name, needsPerson }) => name === 'bash' && needsPerson)) continue;

    // The pipes stay open until every background command has ended.
    const { stdout, stderr } = spawnSync(join(bin, 'timeout'), ['-s', 'KILL', '10', 'bash', '-c', line], {
      cwd: folder,
      env,
      encoding: 'utf8',
      stdio: ['ignore', 'pipe', 'pipe', 'ignore', 'pipe'],
    });
    const denied = (name: string, path: string) =>
      findings.some(
        (finding) =>
          finding.name === name &&
          (finding.subject === `work/${path}` || finding.reason?.startsWith('The path cannot be known')),
      );
    const ran = project.text(log).split('\n').filter(Boolean);
    const written = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter(
      (name) => name !== 'sub' && !SECRETS.includes(name),
    );
    const printed = SECRETS.filter((name) => (stdout + stderr).includes(`<${name}>`));
    const unjudged = [
      ...ran.filter((name) => !findings.some(({ rule }) => rule?.pattern === `${name} *`)),
      ...written.filter((path) => !denied('edit', path)),
      ...printed.filter((path) => !denied('read', path)),
    ];
    if (unjudged.length > 0) missed.push(`seed ${seed}, ${unjudged[0]}: ${JSON.stringify(line)}`);
    if (ran.length + written.length + printed.length > 0) checked++;
  }
  expect(missed.sort((a, b) => a.length - b.length)).toEqual([]);
  // Calling every line unknowable would pass the check above.
  expect(checked).toBeGreaterThan(RUNS / 2);
});
