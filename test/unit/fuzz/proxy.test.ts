import { once } from 'node:events';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { Refused, serveProxy } from '../../../src/node/sandbox/network/proxy';
import { connectTo, listenOn, portOf } from '../../../src/node/sandbox/network/sockets';
import { damaged, runs } from '../../support/fuzz';

const GET = 'GET http://a.invalid/x HTTP/1.1\r\nHost: a.invalid\r\n\r\n';
const REQUESTS = [
  GET,
  'CONNECT a.invalid:443 HTTP/1.1\r\nHost: a.invalid\r\n\r\n',
  'POST http://a.invalid/ HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\n\r\n',
  'GET http://a.invalid/ HTTP/1.1\r\nHost: a\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n',
];

test("the sandbox's proxy lets no damaged request through, and goes on serving", async () => {
  const listener = await listenOn('127.0.0.1', 0);
  // Every host is refused, so nothing is looked up or contacted.
  onTestFinished(serveProxy(listener, () => Promise.reject(new Refused('refused.'))));
  async function answerTo(request: string, { hangsUp = true } = {}): Promise<string> {
    const socket = await connectTo('127.0.0.1', portOf(listener));
    let answer = '';
    socket.on('error', () => {}).on('data', (chunk) => (answer += chunk));
    if (hangsUp) socket.end(request);
    else socket.write(request);
    await once(socket, hangsUp ? 'close' : 'data').catch(() => {});
    socket.destroy();
    return answer;
  }
  const request = fc.constantFrom(...REQUESTS).chain((text) => damaged(text, ['\r\n', 'https:', '[::', ':99999', GET]));
  await fc.assert(
    fc.asyncProperty(request, async (text) => {
      expect(await answerTo(text)).not.toMatch(/^HTTP\/1.1 [23]/m);
    }),
    runs(100),
  );
  expect(await answerTo(GET, { hangsUp: false })).toMatch(/^HTTP\/1.1 403/);
});
