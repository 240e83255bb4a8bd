import { resolve } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { fetchedProgram } from '../../scripts/lib/test-programs.mjs';
import { scenario } from '../support/scenario';
import { call, contentOf } from '../support/scripted-model';
import { freePort } from '../support/servers/loopback';
import { startServer } from '../support/servers/models';

const SCRIPT = resolve('test/fixtures/mcp_server.py');

for (const [sdk, tag] of [
  ['1.9.1', 'mcp-old'],
  ['1.28.1', 'mcp-current'],
] as const) {
  describe(`a server on the Python SDK ${sdk}`, { tags: [tag] }, () => {
    const python = fetchedProgram(tag, 'python');

    /** Over stdio, or over HTTP at `path`. Each SDK redirects one of the two paths to the other. */
    async function connected(path: string, timeout = 30_000) {
      const s = await scenario();
      const port = await freePort();
      const url = `http://127.0.0.1:${port}`;
      const isLocal = path === 'stdio';
      if (!isLocal) onTestFinished(await startServer(python, [SCRIPT, String(port)], { env: s.env, cwd: s.root }, url));
      s.write({
        'reins.json': {
          mcp: { desk: { ...(isLocal ? { command: [python, SCRIPT] } : { url: url + path }), timeout } },
        },
      });
      return s;
    }

    test.each(['stdio', '/mcp', '/mcp/'])(
      'gives its instructions and tools, and cancels on Stop, over %s',
      async (path) => {
        const s = await connected(path);
        const sum = call('desk_add', { a: 40, b: 2 });
        const running = s.run([sum, call('desk_wait', { seconds: 60, report: false })]);
        await expect.poll(() => s.exists('started') || s.session.state.mcp, { timeout: 40_000 }).toBe(true);
        expect(s.result(sum).output).toBe('42');
        expect(contentOf(s.model.requests[0]?.body.messages[0])).toContain('Add before you wait.');

        await s.session.send({ type: 'stop' });
        await running;
        await expect.poll(() => s.exists('cancelled'), { timeout: 20_000 }).toBe(true);
        const again = call('desk_add', { a: 1 });
        await s.run([again]);
        expect(s.result(again).output).toBe('1');
      },
    );

    test('keeps a call alive by reporting progress', async () => {
      const s = await connected('/mcp', 3000);
      const slow = call('desk_wait', { seconds: 4, report: true });
      await s.run([slow]);
      expect(s.result(slow).output).toBe('waited');
    });
  });
}
