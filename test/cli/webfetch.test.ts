import { expect, onTestFinished, test } from 'vitest';
import { commandLine } from '../support/cli';
import { call } from '../support/scripted-model';
import { serveOnLoopback } from '../support/servers/loopback';

test('the built command line turns a page into markdown', async () => {
  const site = await serveOnLoopback((_, response) =>
    response.writeHead(200, { 'content-type': 'text/html' }).end('<h1>Title</h1><p>Some <b>bold</b> text</p>'),
  );
  onTestFinished(site.close);
  const c = await commandLine();
  const step = call('webfetch', { url: site.url });
  await c.run([step]);
  expect(c.model.resultOf(step)).toBe('# Title\n\nSome **bold** text');
});
