// Stand-ins for Amazon Bedrock and Vertex AI, with the services that give out their tokens. All are on loopback.
import { createHash, createHmac, createVerify, generateKeyPairSync } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { crc32 } from 'node:zlib';
import { onTestFinished } from 'vitest';
import { serveOnLoopback } from './loopback';
import { anthropic, google } from './wire';

type AtEnd = (close: () => void) => void;

const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');
const hmac = (key: string | Buffer, text: string) => createHmac('sha256', key).update(text).digest();
const bodyOf = async (request: IncomingMessage) => Buffer.concat(await request.toArray()).toString();

export const AWS_SECRETS: Record<string, string> = {
  AKIAFROMVARIABLES: 'secret-from-the-variables',
  AKIAFROMPROFILE: 'secret-from-the-profile',
  ASIAFROMSSO: 'secret-from-single-sign-on',
};

/** The access key and region of a request whose Signature Version 4 is right. */
function signerOf({ method, url = '', headers }: IncomingMessage, body: string) {
  const pattern = /^AWS4-HMAC-SHA256 Credential=(\w+)\/(\S+), SignedHeaders=(\S+), Signature=(\w+)$/;
  const [, id = '', scope = '', signed = '', signature] = pattern.exec(headers.authorization ?? '') ?? [];
  const lines = signed.split(';').map((name) => `${name}:${headers[name]}\n`);
  const path = url.split('/').map(encodeURIComponent).join('/');
  const canonical = [method, path, '', lines.join(''), signed, sha256(body)].join('\n');
  const key = scope.split('/').reduce<string | Buffer>(hmac, `AWS4${AWS_SECRETS[id]}`);
  const right = hmac(key, ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, sha256(canonical)].join('\n'));
  const [, region, service] = scope.split('/');
  return right.toString('hex') === signature && service === 'bedrock' ? `${id} in ${region}` : undefined;
}

/** One message of AWS's binary event stream. */
function frame([type, payload]: [string, object]): Buffer {
  const number = (value: number) => Buffer.from(new Uint32Array([value]).buffer).reverse();
  const headers = Buffer.concat(
    Object.entries({ ':message-type': 'event', ':event-type': type }).map(([name, value]) =>
      Buffer.from([name.length, ...Buffer.from(name), 7, 0, value.length, ...Buffer.from(value)]),
    ),
  );
  const body = Buffer.from(JSON.stringify(payload));
  const prelude = Buffer.concat([number(16 + headers.length + body.length), number(headers.length)]);
  const message = Buffer.concat([prelude, number(crc32(prelude)), headers, body]);
  return Buffer.concat([message, number(crc32(message))]);
}

function converse(answers: boolean): [string, object][] {
  const delta = (contentBlockIndex: number, delta: object): [string, object] => [
    'contentBlockDelta',
    { contentBlockIndex, delta },
  ];
  const calling: [string, object][] = [
    delta(0, { reasoningContent: { text: 'Let me see.' } }),
    delta(0, { reasoningContent: { signature: 'signed-thought' } }),
    ['contentBlockStop', { contentBlockIndex: 0 }],
    ['contentBlockStart', { contentBlockIndex: 1, start: { toolUse: { toolUseId: 'tooluse_1', name: 'read' } } }],
    delta(1, { toolUse: { input: '{"filePath":"a.txt"}' } }),
  ];
  return [
    ['messageStart', { role: 'assistant' }],
    ...(answers ? [delta(1, { text: 'I have read it.' })] : calling),
    ['contentBlockStop', { contentBlockIndex: 1 }],
    ['messageStop', { stopReason: answers ? 'end_turn' : 'tool_use' }],
    ['metadata', { usage: { inputTokens: 10, outputTokens: 20, totalTokens: 930, cacheReadInputTokens: 900 } }],
  ];
}

/** Its model reads a.txt and then answers. It is also the portal that trades an SSO token for credentials. */
export async function startBedrock(atEnd: AtEnd = onTestFinished) {
  const seen: { url?: string; signer?: string; token?: unknown; body: string }[] = [];
  const state = { hasExpired: false };
  const server = await serveOnLoopback(async (request, response) => {
    const { url, headers } = request;
    const body = await bodyOf(request);
    const refuse = (status: number, type: string) =>
      response.writeHead(status, { 'x-amzn-errortype': type }).end('{"message":"Refused"}');
    if (url?.startsWith('/federation/credentials')) {
      if (headers['x-amz-sso_bearer_token'] !== 'sso-token') return refuse(401, 'UnauthorizedException');
      const keys = {
        accessKeyId: 'ASIAFROMSSO',
        secretAccessKey: AWS_SECRETS.ASIAFROMSSO,
        sessionToken: 'token-of-the-session',
      };
      return response.end(JSON.stringify({ roleCredentials: { ...keys, expiration: Date.now() + 3_600_000 } }));
    }
    const signer = headers.authorization === 'Bearer bedrock-api-key' ? 'an API key' : signerOf(request, body);
    if (!signer) return refuse(403, 'InvalidSignatureException');
    if (state.hasExpired) return refuse(403, 'ExpiredTokenException');
    seen.push({ url, signer, token: headers['x-amz-security-token'], body });
    response.writeHead(200, { 'content-type': 'application/vnd.amazon.eventstream' });
    response.end(Buffer.concat(converse(body.includes('toolResult')).map(frame)));
  });
  atEnd(server.close);
  return { url: server.url, seen, state };
}

/** Its models call `read` and then answer. `/token` takes the refresh token "fresh" and the service account's signature. */
export async function startVertex(atEnd: AtEnd = onTestFinished) {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const seen: { url?: string; quotaProject?: unknown; body: string }[] = [];
  const server = await serveOnLoopback(async (request, response) => {
    const { url = '', headers } = request;
    const body = await bodyOf(request);
    const json = (status: number, value: object) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
    if (url === '/token') {
      const form = new URLSearchParams(body);
      const [head, claims, signature] = form.get('assertion')?.split('.') ?? [];
      const isSigned =
        signature && createVerify('sha256').update(`${head}.${claims}`).verify(publicKey, signature, 'base64url');
      if (!isSigned && form.get('refresh_token') !== 'fresh') return json(400, { error: 'invalid_grant' });
      return json(200, { access_token: 'ya29.token-for-vertex', expires_in: 3600, token_type: 'Bearer' });
    }
    if (headers.authorization !== 'Bearer ya29.token-for-vertex') return json(401, { error: { message: 'No token' } });
    seen.push({ url, quotaProject: headers['x-goog-user-project'], body });
    const content = /tool_result|functionResponse/.test(body)
      ? { text: 'I have read it.' }
      : { callId: 'call_1', signature: 'signed-thought' };
    const { events = [] } = (url.includes('/anthropic/') ? anthropic : google)(content);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''));
  });
  atEnd(server.close);
  const private_key = privateKey.export({ type: 'pkcs8', format: 'pem' });
  return {
    url: server.url,
    seen,
    serviceAccount: { type: 'service_account', client_email: 'ci@example.com', private_key },
  };
}
