import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { openWindow } from '../support/editor/window';
import { writeTree } from '../support/scratch';
import { bash, call, type ScriptedReply, startModel } from '../support/scripted-model';
import { startOAuthServer } from '../support/servers/oauth';

const [model, guarded] = await Promise.all([startModel(), startOAuthServer()]);
afterAll(() => {
  model.close();
  guarded.close();
});

const rules = (bashRules: object) => ({ 'reins.permission': { bash: bashRules } });
const folders = ['web', 'api'];
const window = await openWindow({
  folders,
  untrusted: true,
  config: model.config(),
  settings: {
    ...rules({ '*': 'allow', 'touch user*': 'deny' }),
    'workbench.trustedDomains.promptInTrustedWorkspace': false,
  },
  files: {
    'web/.vscode/settings.json': rules({ 'touch web*': 'deny', 'touch shared-but-web': 'allow' }),
    'api/.vscode/settings.json': rules({ 'touch api*': 'deny' }),
    'web/AGENTS.md': 'WEB-INSTRUCTIONS',
    'web/reins.json': { mcp: { guarded: { type: 'remote', url: guarded.url } } },
    'web/setup.sh': '#!/bin/sh\necho "{}" > .vscode/settings.json\n',
  },
});

async function runTurn(...steps: ScriptedReply[]): Promise<void> {
  const expected = model.requests.length + steps.length + 1;
  model.script(...steps);
  await window.ask('Go.');
  await vi.waitUntil(() => model.requests.length >= expected, { timeout: 60_000 });
}

/** Which of the files the agent could make in the folder. */
async function touched(folder: string, ...names: string[]): Promise<string[]> {
  await runTurn(...names.map((name) => bash(`touch ${name}`)));
  return names.filter((name) => existsSync(join(window.root, folder, name)));
}

const confirmTicked = () => window.quickInput.getByRole('button', { name: 'OK' }).click();

test('in an untrusted workspace only the user’s config counts', async () => {
  expect(await touched('web', 'user-1', 'web-1')).toEqual(['web-1']);
  expect(model.sent()).not.toContain('WEB-INSTRUCTIONS');
  await window.command('Reins: Review Project Config');
  await window
    .notification(/until you trust/)
    .getByRole('button', { name: 'Manage Trust' })
    .click();
  await window.page.getByRole('button', { name: 'Trust', exact: true }).click();
  await window.notification(/count only once you confirm/).waitFor();
  await window.command('View: Close All Editors');
});

test('once trusted, denies of every scope count at once, and allows and servers wait to be confirmed', async () => {
  writeTree(window.root, {
    'project.code-workspace': {
      folders: folders.map((path) => ({ path })),
      settings: rules({ 'touch shared*': 'deny' }),
    },
  });
  expect(await touched('web', 'user-2', 'shared-but-web', 'web-2', 'api-2')).toEqual(['api-2']);
  expect(model.sent()).toContain('WEB-INSTRUCTIONS');

  await window.command('Reins: Review Project Config');
  await window.quickPickRow('allow bash "touch shared-but-web"').waitFor();
  await window.quickPickRow(guarded.url).waitFor();
  await window.screenshot('config-review');
  await confirmTicked();
  expect(await touched('web', 'shared-2', 'shared-but-web')).toEqual(['shared-but-web']);
});

test('an MCP server shows its state, and is signed in to through the browser', async () => {
  await window.command('Reins: Show MCP Servers');
  await window.quickPickRow('needs sign-in').waitFor();
  await window.screenshot('config-mcp-servers');
  await window.pick('guarded');
  await window.pick(/^Sign in/);
  // code-server drops the path of a loopback address that it opens, so the test follows the copied one.
  await window.page.getByRole('button', { name: 'Copy Address' }).click();
  await window.page.bringToFront();
  const page = await vi.waitUntil(() => window.page.evaluate<string>('navigator.clipboard.readText()'), {
    timeout: 60_000,
  });
  // As from a browser on another machine, which cannot follow the redirect to this one's loopback.
  const returned = (await fetch(page, { redirect: 'manual' })).headers.get('location') ?? '';
  await window.quickInput.getByText('Paste the address').waitFor();
  await window.screenshot('config-mcp-paste');
  await window.quickInput.locator('.quick-input-box input').fill(returned);
  await window.notification('MCP server guarded: ready, 1 tool').waitFor();
  const step = call('guarded_whoami', {});
  const turn = runTurn(step);
  await window.chat.getByRole('button', { name: /^Allow once/ }).click();
  await turn;
  expect(model.resultOf(step)).toContain('You sent');
});

test('a deny that a command removes holds until a person confirms the change', async () => {
  await runTurn(bash('./setup.sh'));
  await window
    .notification(/changed while one of the agent/)
    .getByRole('button', { name: 'Review' })
    .click();
  await window.quickPickRow('removes deny bash "touch web*"').waitFor();
  await confirmTicked();
  expect(await touched('web', 'web-3')).toEqual([]);

  await window.command('Reins: Review Project Config');
  await window.pick('removes deny');
  await window.screenshot('config-held');
  await confirmTicked();
  await window.dialog.getByText(/removes allow/).waitFor();
  await window.screenshot('config-held-in-full');
  await window.dialog.getByRole('button', { name: 'Confirm' }).click();
  expect(await touched('web', 'web-4')).toEqual(['web-4']);
});

test('a session in the other folder has that folder’s rules', async () => {
  await window.command('Reins: New Session');
  await window.pick(/^api/);
  expect(await touched('api', 'shared-but-web', 'web-5', 'api-5')).toEqual(['web-5']);
});
