import type { ModelRequest } from '../model';
import { imageCount, type ModelVisibleEntry } from '../request/conversation';
import type { ProviderError } from './provider-error';
import { ALL_TOOLS } from './tool-fallback';

/** A change to the request that makes a particular server take it. */
export type Workaround =
  | 'alternate-roles'
  | 'short-ids'
  | 'empty-reasoning'
  | 'filler-reasoning'
  | 'no-thinking-display'
  | 'no-reasoning'
  | 'drop-old-reasoning'
  | 'drop-old-images'
  | 'no-effort'
  | 'no-sampling'
  | 'no-output-limit'
  | 'no-usage';

interface WorkaroundRule {
  workaround: Workaround;
  /** Whether the workaround would change this request. */
  applies(entries: readonly ModelVisibleEntry[], request: ModelRequest): boolean;
  warning?: string;
}

const hasReasoning = (entries: readonly ModelVisibleEntry[]) =>
  entries.some(
    (entry) => entry.type === 'reply' && entry.parts.some((part) => part.type === 'reasoning' || part.providerData),
  );

const IMAGES: WorkaroundRule = {
  workaround: 'drop-old-images',
  applies: (entries) => entries.some((entry) => imageCount(entry) > 0),
  warning: 'refused an image, so the images so far are left out',
};

const USER_AFTER_TOOL: WorkaroundRule = {
  workaround: 'alternate-roles',
  applies: (entries) =>
    entries.some((entry, at) => entries[at - 1]?.type === 'result' && (entry.type === 'user' || entry.type === 'note')),
};

/** DeepSeek and Kimi want the field on every assistant message, also where the model did not think. */
const WANTS_REASONING = {
  pattern: /reasoning_content.{0,40}(must be passed|missing|required|empty)|missing.{0,12}reasoning_content/i,
  applies: (entries: readonly ModelVisibleEntry[]) => entries.length > 1,
};

/** `pattern` matches the server's error message. */
const RULES: (WorkaroundRule & { pattern: RegExp })[] = [
  { ...WANTS_REASONING, workaround: 'empty-reasoning' },
  { ...WANTS_REASONING, workaround: 'filler-reasoning' },
  {
    workaround: 'no-thinking-display',
    pattern: /reasoning.summar|thinking.{0,12}display|adaptive/i,
    applies: () => true,
    warning: 'refused to show its thinking, so that stays hidden',
  },
  { ...IMAGES, pattern: /image|vision|multi-?modal|media.?type/i },
  {
    workaround: 'alternate-roles',
    pattern:
      /\buser\b.*\b(after|follow).*\btool\b|\btool\b.*\bfollowed by\b.*\b(assistant|user)\b|must alternate|consecutive (user )?messages|expected last role/i,
    applies: (entries) => entries.length > 1,
  },
  {
    workaround: 'short-ids',
    pattern:
      /(tool.?(call|use)|\bcall).{0,12}id\b.*(must|invalid|pattern|too long)|invalid.*(call|tool.?use).{0,12}id\b/i,
    applies: (entries) => entries.some((entry) => entry.type === 'result'),
  },
  {
    workaround: 'no-reasoning',
    pattern:
      /reasoning(_content|_details|['":]).*(unsupported|not (permitted|allowed|supported))|(unknown|unrecognized|extra).*reasoning(_content|_details|['"])/i,
    applies: hasReasoning,
  },
  {
    workaround: 'drop-old-reasoning',
    pattern: /signature|thinking.{0,24}block|encrypted.content|reasoning.{0,3}(item|details)|type 'reasoning'/i,
    applies: hasReasoning,
  },
  {
    workaround: 'no-effort',
    pattern: /effort|thinking|reasoning/i,
    applies: (_, { effort }) => effort !== 'default',
    warning: 'refused the reasoning effort, so its own default is used',
  },
  {
    workaround: 'no-sampling',
    pattern: /temperature|top_p/i,
    applies: (_, { temperature, topP }) => (temperature ?? topP) !== undefined,
    warning: 'refused the temperature or top_p, so its own defaults are used',
  },
  { workaround: 'no-output-limit', pattern: /max_(completion_|output_)?tokens/i, applies: () => true },
  { workaround: 'no-usage', pattern: /stream_options|include_usage/, applies: () => true },
];

const isUntried = (rule: WorkaroundRule, { entries, request, tried }: RefusedRequest) =>
  !tried.has(rule.workaround) && rule.applies(entries, request);

export interface RefusedRequest {
  entries: readonly ModelVisibleEntry[];
  request: ModelRequest;
  tried: ReadonlySet<Workaround>;
}

/** The workaround that the error message points to. Some servers reject a request with 404 or 500 instead of 400. */
export function workaroundForMessage(problem: ProviderError, attempt: RefusedRequest): WorkaroundRule | undefined {
  const refused = ['rejected', 'not-found'].includes(problem.kind) || problem.status === 500;
  const words = problem.message.replace(/\S*\/\S*/g, '');
  return refused ? RULES.find((rule) => rule.pattern.test(words) && isUntried(rule, attempt)) : undefined;
}

/** A guess for errors as vague as "invalid argument" or "too large". The lossless workaround comes first. */
export function guessWorkaround(problem: ProviderError, attempt: RefusedRequest): WorkaroundRule | undefined {
  const guesses = problem.kind === 'rejected' ? [USER_AFTER_TOOL, IMAGES] : problem.status === 413 ? [IMAGES] : [];
  return guesses.find((rule) => isUntried(rule, attempt));
}

/** The workarounds that a server needs. One is recorded only after a request with it has succeeded. */
export class LearnedWorkarounds {
  /** Increases with each new workaround, which invalidates cached prompt messages. */
  count = 0;
  readonly lasting: Set<Workaround>;
  tools = ALL_TOOLS;
  readonly withoutImages = new WeakSet<ModelVisibleEntry>();
  readonly withoutReasoning = new WeakSet<ModelVisibleEntry>();

  constructor(known: Workaround[]) {
    this.lasting = new Set(known);
  }

  learn(workaround: Workaround, entries: readonly ModelVisibleEntry[]): void {
    this.count++;
    if (workaround === 'drop-old-images') for (const entry of entries) this.withoutImages.add(entry);
    else if (workaround === 'drop-old-reasoning') for (const entry of entries) this.withoutReasoning.add(entry);
    else this.lasting.add(workaround);
  }
}
