import { createHash } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { serveOnLoopback } from './loopback';

/** An MCP server with one tool, `whoami`, behind its own authorization server. */
export async function startOAuthServer() {
  const state = { validToken: '', refreshToken: '', challenge: '', issued: 0, refuses: false, grants: [] as string[] };

  function issue(form: URLSearchParams): [number, object] {
    const proof = createHash('sha256')
      .update(form.get('code_verifier') ?? '')
      .digest('base64url');
    const isValid = form.has('code')
      ? form.get('code') === 'the-code' && proof === state.challenge
      : form.get('refresh_token') === state.refreshToken;
    if (!isValid) return [400, { error: 'invalid_grant' }];
    state.grants.push(`${form.get('grant_type')} for ${form.get('client_id')}`);
    state.validToken = `access-token-number-${++state.issued}`;
    state.refreshToken = `refresh-token-number-${state.issued}`;
    return [200, { token_type: 'Bearer', access_token: state.validToken, refresh_token: state.refreshToken }];
  }

  function answer({ id, method }: { id?: number; method: string }): [number, object?] {
    const result = {
      initialize: {
        protocolVersion: '2025-06-18',
        capabilities: { tools: {} },
        serverInfo: { name: 'guarded', version: '1' },
      },
      'tools/list': { tools: [{ name: 'whoami', inputSchema: { type: 'object' } }] },
      'tools/call': { content: [{ type: 'text', text: `You sent ${state.validToken}` }] },
    }[method];
    return id === undefined
      ? [202]
      : [200, { jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32601, message: 'unknown' } }) }];
  }

  const server = await serveOnLoopback(async (request, response) => {
    const { url } = server;
    const { pathname, searchParams } = new URL(request.url ?? '', url);
    const body = await text(request);
    const routes: Record<string, () => [number, object?, Record<string, string>?]> = {
      '/about': () => [200, { resource: `${url}/mcp`, authorization_servers: [url] }],
      '/.well-known/oauth-authorization-server': () => [
        200,
        {
          issuer: url,
          authorization_endpoint: `${url}/authorize`,
          token_endpoint: `${url}/token`,
          registration_endpoint: `${url}/register`,
          response_types_supported: ['code'],
          code_challenge_methods_supported: ['S256'],
        },
      ],
      '/register': () => [201, { ...JSON.parse(body), client_id: 'registered' }],
      '/token': () => issue(new URLSearchParams(body)),
      '/authorize': () => {
        state.challenge = searchParams.get('code_challenge') ?? '';
        const outcome = state.refuses ? 'error=access_denied' : 'code=the-code';
        return [
          302,
          undefined,
          { location: `${searchParams.get('redirect_uri')}?${outcome}&state=${searchParams.get('state')}` },
        ];
      },
      '/mcp': () => {
        if (request.method !== 'POST') return [405];
        if (state.validToken && request.headers.authorization === `Bearer ${state.validToken}`)
          return answer(JSON.parse(body));
        return [401, undefined, { 'www-authenticate': `Bearer resource_metadata="${url}/about"` }];
      },
    };
    const [status, json, headers] = routes[pathname]?.() ?? [404];
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(json && JSON.stringify(json));
  });
  return { url: `${server.url}/mcp`, issuer: server.url, state, close: server.close };
}
