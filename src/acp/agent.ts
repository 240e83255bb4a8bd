import { realpathSync, statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import * as acp from '@agentclientprotocol/sdk';
import type { Engine, SessionSupplies } from '../engine';
import { BUILD_ID, failureOf, isSameFolder, ReinsError } from '../engine/light';
import { describeWarning } from '../protocol/explain';
import { clientFiles } from './client-files';
import { AcpSession } from './conversation';
import type { Peer } from './peer';

const INTERNAL_ERROR = -32603;
const INVALID_PARAMS = -32602;

const CAPABILITIES: acp.AgentCapabilities = {
  loadSession: true,
  promptCapabilities: { image: true, embeddedContext: true },
  mcpCapabilities: { http: true, sse: true },
  sessionCapabilities: { list: {}, resume: {}, close: {} },
};

type Opening = { cwd: string; mcpServers?: acp.McpServer[]; sessionId?: string };

/** Serves one client until it hangs up or `stop` aborts, and then ends all that its sessions started. */
export async function serve(engine: Engine, stream: acp.Stream, stop: AbortSignal): Promise<void> {
  const conversations = new Map<string, AcpSession>();
  let introduction: acp.InitializeRequest | undefined;

  function named({ sessionId }: { sessionId: string }): AcpSession {
    const conversation = conversations.get(sessionId);
    if (!conversation) throw new ReinsError('usage', `The session ${sessionId} is not open. Load it first.`);
    return conversation;
  }

  async function close(sessionId: string): Promise<void> {
    const conversation = conversations.get(sessionId);
    conversations.delete(sessionId);
    await conversation?.cancel();
    await conversation?.session.close();
  }

  async function open({ cwd, mcpServers = [], sessionId }: Opening): Promise<AcpSession> {
    const root = folderOf(cwd);
    const { clientInfo, clientCapabilities = {} } = introduction ?? {};
    const peer: Peer = { client: connection.client, name: clientInfo?.name, capabilities: clientCapabilities };
    const supplies = { files: (id: string) => clientFiles(peer, id), mcpServers: serversOf(mcpServers) };
    const choose = (firstRoot: string) => {
      if (isSameFolder(firstRoot, root)) return root;
      throw new ReinsError('usage', `That session belongs to ${firstRoot}, not to ${root}.`);
    };
    const live = sessionId && conversations.get(sessionId)?.session;
    // A request for the wrong folder is refused before the open session is closed for it.
    if (live && choose(live.state.root)) await close(live.id);
    const session = sessionId ? engine.open(sessionId, { root, choose, supplies }) : engine.create({ root, supplies });
    const conversation = new AcpSession(session, peer);
    conversations.set(session.id, conversation);
    // A client drops what it is told of a session before it has the answer with the session's id.
    setImmediate(() => conversation.offerCommands());
    return conversation;
  }

  const { initialize, session } = acp.methods.agent;
  const connection: acp.AgentConnection = acp
    .agent({ name: 'reins' })
    .onRequest(initialize, ({ params }) => {
      introduction = params;
      const agentInfo = { name: 'reins', title: 'Reins', version: BUILD_ID };
      return { protocolVersion: acp.PROTOCOL_VERSION, agentCapabilities: CAPABILITIES, agentInfo, authMethods: [] };
    })
    .onRequest(session.new, ({ params }) =>
      explaining(async () => {
        const conversation = await open(params);
        return { sessionId: conversation.session.id, ...conversation.choices() };
      }),
    )
    .onRequest(session.load, ({ params }) => explaining(async () => (await open(params)).replay()))
    .onRequest(session.resume, ({ params }) => explaining(async () => (await open(params)).choices()))
    .onRequest(session.close, ({ params }) => close(params.sessionId).then(() => ({})))
    .onRequest(session.list, ({ params: { cwd } }) =>
      explaining(async () => ({
        sessions: engine.history
          .list(cwd ? { roots: [folderOf(cwd)] } : {})
          .filter(({ root, unreadable }) => root && !unreadable)
          .map(({ id, root, title, updated }) => ({
            sessionId: id,
            cwd: root,
            title,
            updatedAt: new Date(updated).toISOString(),
          })),
      })),
    )
    .onRequest(session.setMode, ({ params }) =>
      explaining(() =>
        named(params)
          .choose('agent', params.modeId)
          .then(() => ({})),
      ),
    )
    .onRequest(session.setConfigOption, ({ params }) =>
      explaining(() => named(params).choose(params.configId, String(params.value))),
    )
    .onRequest(session.prompt, ({ params, signal }) => explaining(() => named(params).prompt(params.prompt, signal)))
    .onNotification(session.cancel, ({ params }) => conversations.get(params.sessionId)?.cancel())
    .connect(stream);

  stop.addEventListener('abort', () => connection.close());
  await connection.closed.catch(() => {});
  await Promise.allSettled([...conversations.keys()].map(close));
}

/** The SDK would show any other error as "Internal error". */
async function explaining<Result>(work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    const failure = failureOf(error);
    throw new acp.RequestError(failure.kind === 'usage' ? INVALID_PARAMS : INTERNAL_ERROR, describeWarning(failure));
  }
}

function folderOf(cwd: string): string {
  if (isAbsolute(cwd) && statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) return realpathSync.native(cwd);
  throw new ReinsError('usage', `"cwd" must be the absolute path of a folder, and ${cwd} is not.`);
}

function serversOf(servers: acp.McpServer[]): SessionSupplies['mcpServers'] {
  const recordOf = (pairs: { name: string; value: string }[]) =>
    Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
  const entryOf = (server: acp.McpServer) =>
    'url' in server
      ? { type: 'remote' as const, url: server.url, headers: recordOf(server.headers) }
      : { type: 'local' as const, command: [server.command, ...server.args], environment: recordOf(server.env) };
  return Object.fromEntries(servers.map((server) => [server.name, { enabled: true, ...entryOf(server) }]));
}
