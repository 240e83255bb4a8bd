import type { JsonObject } from '../../protocol/entries';
import type { Finding } from '../../protocol/permissions';
import { AGENT_DEFAULTS } from '../agents/built-in';
import type { Hook } from '../base/config';
import { messageOf, ToolError } from '../base/errors';
import { shownPath } from '../base/paths';
import { permissionOfTool } from '../config/imports/claude-rules';
import { type HookAnswer, joined } from '../hooks/answer';
import { type ClaudeCall, claudeCalls, claudeResponse, rewrittenInput } from '../hooks/claude-calls';
import { hasHooks, hooksFor, runHooks } from '../hooks/hooks';
import { hookText } from '../hooks/lifecycle';
import type { Decision } from '../permissions/decision';
import { locateInNeighbour, locationsOf } from '../permissions/path-rules';
import { createPolicy } from '../permissions/policy';
import type { Action, Tool, ToolContext, ToolResult } from '../tool-api/tool';
import { Refusal } from './approval';
import type { Attempt } from './caller';

/** The hooks around one call. */
export class CallHooks {
  /** As the hooks left it. */
  input: JsonObject;
  private permission: HookAnswer['permission'];
  private readonly notes: string[] = [];
  private action?: Action;

  constructor(
    private readonly attempt: Attempt,
    private readonly tool: Tool,
    private readonly context: ToolContext,
  ) {
    this.input = attempt.call.input;
  }

  /** Runs PreToolUse, and prepares the call from the input that it leaves. Throws a `Refusal` if a hook blocks. */
  async prepare(): Promise<Action> {
    const { tool, context } = this;
    const prepare = () => this.attempt.caller.thread.turn.waitFor(() => tool.prepare(this.input, context));
    // Preparing changes nothing. It keeps malformed calls from the hooks, and tells an `if` what the call would do.
    this.action = await prepare();
    if (!this.has('PreToolUse')) return this.action;
    this.attempt.title = this.action.title;
    const answer = await this.run('PreToolUse');
    this.refuseIf(answer, 'PreToolUse');
    if (answer.context.length > 0) this.notes.push(hookText('PreToolUse', answer.context));
    this.permission = answer.permission;
    if (answer.input) {
      const input = rewrittenInput(tool, this.normalised(), answer.input);
      if (!input)
        throw new ToolError(
          `Not run: a PreToolUse hook rewrote this call, which ${tool.name} cannot take. Tell the user.`,
        );
      this.input = input;
      this.notes.push(`The user's PreToolUse hook changed this call's input to ${JSON.stringify(input)}`);
    }
    // A hook may also have changed the files that the call is about.
    this.action = await prepare();
    return this.action;
  }

  /** A hook's allow answers what a rule of Reins's asks, and nothing that needs a person. Its ask adds one. */
  amend(decision: Decision): Decision {
    if (decision.verdict === 'deny' && this.input !== this.attempt.call.input) {
      const explained = (finding: Finding) => ({
        ...finding,
        reason: `The user's PreToolUse hook rewrote the call to this. ${finding.reason ?? ''}`.trim(),
      });
      return { ...decision, findings: decision.findings.map(explained) };
    }
    if (!this.permission || decision.verdict === 'deny') return decision;
    const { verdict, reason } = this.permission;
    if (verdict !== 'allow') {
      const ask: Finding = {
        name: 'hook',
        subject: this.attempt.title,
        verdict: 'ask',
        needsPerson: verdict === 'person',
        reason,
      };
      return { ...decision, verdict: 'ask', findings: [...decision.findings, ask], proposals: () => [] };
    }
    const findings = decision.findings.map((finding): Finding => {
      const { name, subject, needsPerson, rule } = finding;
      const isAnswered = finding.verdict === 'ask' && !needsPerson && rule && !rule.source.imported;
      return isAnswered ? { name, subject, verdict: 'allow', reason } : finding;
    });
    return { ...decision, findings, verdict: findings.some((finding) => finding.verdict === 'ask') ? 'ask' : 'allow' };
  }

  /** Lets PermissionRequest hooks answer an ask before a person is bothered. */
  async answerAsk(decision: Decision): Promise<Decision> {
    const answer = await this.run('PermissionRequest');
    this.refuseIf(answer, 'PermissionRequest');
    if (answer.permission?.verdict !== 'allow' || this.permission) return decision;
    this.permission = answer.permission;
    return this.amend(decision);
  }

  /** Runs the permitted action, then PostToolUse or PostToolUseFailure, and adds what they say to its result. */
  async around(running: Promise<ToolResult>): Promise<ToolResult> {
    const result = await running.catch((error: unknown): ToolResult => {
      if (error instanceof ToolError) return { output: messageOf(error), failed: true };
      throw error;
    });
    const { display, failed, output } = result;
    const hasFailed = failed || (display?.kind === 'command' && !!display.exitCode);
    const event = hasFailed ? 'PostToolUseFailure' : 'PostToolUse';
    if (this.context.signal.aborted) return result;
    const { journal, disk } = this.attempt.caller.thread.session.services;
    await journal.caughtUp();
    const edited = display?.kind === 'diff' ? display.files.map(({ path, movedTo }) => movedTo ?? path) : [];
    const versions = edited.map((path) => disk.info(path)?.version);
    const answer = await this.run(event, (call) =>
      hasFailed ? { error: output, is_interrupt: false } : { tool_response: claudeResponse(call, result) },
    );
    const said = [answer.block ?? [], answer.context].flat();
    if (answer.block)
      this.attempt.caller.thread.append({
        type: 'note',
        audience: 'person',
        text: `A ${event} hook objects to ${this.attempt.title}: ${answer.block}`,
      });
    for (const [index, path] of edited.entries()) {
      if (disk.info(path)?.version === versions[index]) continue;
      this.notes.push(
        `A ${event} hook rewrote ${shownPath(path, this.context.workspace)}. Read it before you edit it again.`,
      );
    }
    const notes = [...this.notes, ...(said.length > 0 ? [hookText(event, said)] : [])];
    return { ...result, output: [answer.output ?? output, ...notes].join('\n\n') };
  }

  private has(event: Hook['event']): boolean {
    return hasHooks({ hooks: hooksFor(this.attempt.caller.thread, this.foldersOf()) }, event);
  }

  /** The workspace folders that hold the call's files, or in which its command runs. */
  private foldersOf(call?: ClaudeCall): string[] {
    const machine = this.attempt.caller.thread.session.services;
    const named = (this.action?.needs ?? []).flatMap((need) => {
      if (need.kind === 'command') return need.host ? [] : need.folder;
      return need.kind === 'path' || need.kind === 'place' ? need.path : [];
    });
    const paths = typeof call?.input.file_path === 'string' ? [call.input.file_path] : named;
    const locations = paths.flatMap((path) => locationsOf(path, machine));
    return [...new Set(locations.flatMap((at) => (locateInNeighbour(at, machine) ?? at).root ?? []))];
  }

  private normalised(): JsonObject {
    return this.tool.normalise?.(this.input) ?? this.input;
  }

  private async run(name: Hook['event'], more?: (call: ClaudeCall) => JsonObject): Promise<HookAnswer> {
    const {
      call: { id },
      caller,
    } = this.attempt;
    if (!this.has(name)) return { context: [] };
    const answers: HookAnswer[] = [];
    for (const call of claudeCalls(this.tool, this.normalised(), this.context.workspace)) {
      const subjects = [call.name, this.tool.name, ...(call.name === 'Agent' ? ['Task'] : [])];
      const fields = { tool_name: call.name, tool_input: call.input, tool_use_id: id, ...more?.(call) };
      const meets = (condition: NonNullable<Hook['condition']>) => this.meets(condition, call);
      answers.push(await runHooks(caller.thread, { name, subjects, fields, meets }, this.foldersOf(call)));
    }
    const answer = joined(answers);
    // An allow for one file of a patch says nothing about the others.
    const isPartial = answer.permission?.verdict === 'allow' && answers.some(({ permission }) => !permission);
    return isPartial ? { ...answer, permission: undefined } : answer;
  }

  private refuseIf({ block }: HookAnswer, event: string): void {
    const { call, caller, title } = this.attempt;
    caller.thread.turn.signal.throwIfAborted();
    if (block === undefined) return;
    const refusal = Refusal.byHook(
      { name: 'hook', subject: title, verdict: 'deny', reason: `A ${event} hook says: ${block}` },
      block,
    );
    caller.thread.session.emit({ type: 'judged', callId: call.id, findings: refusal.findings });
    throw refusal;
  }

  /** An `if` is judged as a deny would be, so that it sees through quoting, lists and launchers. */
  private async meets({ tool, rules }: NonNullable<Hook['condition']>, call: ClaudeCall): Promise<boolean> {
    if (!tool.includes('*') && !tool.startsWith('mcp__') && permissionOfTool(tool) !== permissionOfTool(call.name))
      return false;
    const { workspace, config } = this.context;
    const policy = createPolicy({
      workspace,
      disk: this.attempt.caller.thread.session.services.disk,
      configOf: () => ({ ...config, rules: [] }),
      agent: { ...AGENT_DEFAULTS, name: '', description: '', mode: 'all', instructions: '' },
      ancestors: [],
      chosenAgent: '',
      sessionRules: rules.map((rule) => ({ ...rule, source: { layer: 'session', imported: true } })),
      grants: [],
    });
    const path = call.input.file_path;
    const name = this.tool.permission === 'edit' ? 'edit' : 'read';
    const { findings } = await policy.decide(
      typeof path === 'string' ? [{ kind: 'path', name, path }] : (this.action?.needs ?? []),
    );
    return findings.some(({ rule }) => rule?.source.layer === 'session');
  }
}
