import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { startDemo } from '../../scripts/demo/demo';
import { commandLine } from '../support/cli';

test("the demo's script fixes its sample project, says that it is scripted, and copes with a second try", async () => {
  const { reins, outside } = await commandLine();
  const { project, env, close } = await startDemo(outside);
  onTestFinished(close);
  const ask = async (...flags: string[]) => (await reins(['run', ...flags, 'fix it'], { cwd: project, env })).stdout;

  expect(await ask('--no-auto-approve')).toContain('I have not seen the tests pass');
  expect(await ask('--continue')).toMatch(/Both tests pass[\s\S]*This demo is scripted/);
  expect(readFileSync(`${project}/cart.js`, 'utf8')).toContain('item.price * item.quantity');
  expect(await ask('--continue')).toContain('already fixed');
});
