import * as acp from '@agentclientprotocol/sdk';
import type { Session } from '../engine';
import type { Preview } from '../protocol/display';
import { describeFinding, showInvisibles } from '../protocol/explain';
import type { Answer, ApprovalRequest, PersonRequest, Question, QuestionRequest } from '../protocol/requests';
import type { Peer } from './peer';
import { kindOf, textContent } from './updates';

interface Asking {
  session: Session;
  peer: Peer;
  /** Aborts once the session needs the answer no longer. */
  signal: AbortSignal;
  /** Says something to whoever reads the conversation. */
  tell(text: string): void;
}

/** Never rejects: a client that cannot answer has nobody to ask. */
export function answerTo(request: PersonRequest, asking: Asking): Promise<Answer> {
  return request.kind === 'approval'
    ? approval(request, asking).catch(() => ({ kind: 'no-person' }))
    : answers(request, asking).catch(() => ({ kind: 'dismiss' }));
}

async function approval(request: ApprovalRequest, { session, peer, signal, tell }: Asking): Promise<Answer> {
  const { findings, proposals } = request;
  const hasPerson = session.settings().attendedClients.some((name) => name.toLowerCase() === peer.name?.toLowerCase());
  const needingPerson = findings.find(({ needsPerson }) => needsPerson);
  if (needingPerson && !hasPerson) {
    const setting = `"acp": {"attended_clients": [${JSON.stringify(peer.name)}]}`;
    const advice = peer.name ? ` If a person answers in this client, put ${setting} in your own reins.json.` : '';
    tell(`${describeFinding(needingPerson)} It was refused, since a client may answer without one.${advice}`);
    return { kind: 'no-person' };
  }
  const scope = hasPerson ? 'workspace' : 'session';
  const saved = showInvisibles(proposals.map(({ name, pattern }) => `${name} "${pattern}"`).join(', '));
  const always = { optionId: 'always', kind: 'allow_always', name: `Always allow ${saved} in this ${scope}` } as const;
  const options: acp.PermissionOption[] = [
    { optionId: 'once', kind: 'allow_once', name: 'Allow once' },
    ...(proposals.length > 0 ? [always] : []),
    { optionId: 'reject', kind: 'reject_once', name: 'Reject' },
  ];
  const toolCall: acp.ToolCallUpdate = {
    toolCallId: request.callId ?? request.id,
    title: showInvisibles(request.title),
    // Some clients approve all that only reads, but a read that asks is one that needs thought, such as of `.env`.
    kind: ['read', 'search'].includes(kindOf(request.tool)) ? 'other' : kindOf(request.tool),
    content: [...contentOf(request.preview), textContent(findings.map(describeFinding).join('\n'))],
  };
  const params: acp.RequestPermissionRequest = { sessionId: session.id, toolCall, options };
  const { requestPermission } = acp.methods.client.session;
  const { outcome } = await peer.client.request(requestPermission, params, { cancellationSignal: signal });
  const chosen = outcome.outcome === 'selected' && options.find(({ optionId }) => optionId === outcome.optionId);
  if (chosen === always) return { kind: 'always', grants: proposals, scope };
  return { kind: chosen && chosen.kind === 'allow_once' ? 'once' : 'reject' };
}

function contentOf(preview: Preview | undefined): acp.ToolCallContent[] {
  const shown = (text: string) => [textContent(showInvisibles(text))];
  switch (preview?.kind) {
    case 'diff':
      return preview.files.map(({ path, kind, before, after }) => ({
        type: 'diff',
        path,
        oldText: kind === 'added' ? null : before,
        newText: after,
      }));
    case 'command':
      return shown(`${preview.command}\n(in ${preview.folder})`);
    case 'connection':
      return shown(`${preview.command}\n(wants to reach ${preview.host})`);
    case 'switch':
      return shown([`${preview.from} to ${preview.to}: ${preview.reason}`, ...preview.addedPermissions].join('\n'));
    default:
      return preview ? shown(preview.text) : [];
  }
}

async function answers({ questions, callId }: QuestionRequest, { session, peer, signal }: Asking): Promise<Answer> {
  if (!peer.capabilities.elicitation?.form) return { kind: 'dismiss' };
  const properties = Object.fromEntries(questions.flatMap(fieldsOf));
  const message = questions.length === 1 ? (questions[0]?.question ?? '') : 'Reins has some questions.';
  const reply = await peer.client.request(
    acp.methods.client.elicitation.create,
    {
      mode: 'form',
      sessionId: session.id,
      toolCallId: callId,
      message,
      requestedSchema: { type: 'object', properties },
    },
    { cancellationSignal: signal },
  );
  if (!acp.CreateElicitationResponse.isAccept(reply)) return { kind: 'dismiss' };
  const given = (index: number) => [reply.content?.[`choice${index}`], reply.content?.[`text${index}`]].flat();
  return {
    kind: 'answers',
    answers: questions.map((_, index) => given(index).flatMap((each) => (each ? String(each) : []))),
  };
}

/** A form has no field that takes both a choice and free text, so a question becomes two. */
function fieldsOf(
  { header, question, options, multiple }: Question,
  index: number,
): [string, acp.ElicitationPropertySchema][] {
  const labels = options.map(({ label }) => label);
  const words = { title: header, description: question };
  if (labels.length === 0) return [[`text${index}`, { type: 'string', ...words }]];
  return [
    [
      `choice${index}`,
      multiple
        ? { type: 'array', ...words, items: { type: 'string', enum: labels } }
        : { type: 'string', ...words, enum: labels },
    ],
    [`text${index}`, { type: 'string', title: `${header}: another answer` }],
  ];
}
