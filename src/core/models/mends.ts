import { imageCount, type Spoken } from './conversation';
import type { Fault } from './faults';
import type { ModelRequest } from './model';

/** A change to the request that makes a particular server take it. */
export type Mend =
  | 'alternate-roles'
  | 'short-ids'
  | 'no-reasoning'
  | 'drop-old-reasoning'
  | 'drop-old-images'
  | 'no-effort'
  | 'no-sampling'
  | 'no-output-limit'
  | 'no-usage';

interface Remedy {
  mend: Mend;
  /** What the server says. */
  sign: RegExp;
  /** Whether the request holds what the mend would change. */
  applies(entries: readonly Spoken[], request: ModelRequest): boolean;
  warning?: string;
}

const hasImages = (entries: readonly Spoken[]) => entries.some((entry) => imageCount(entry) > 0);
const hasResults = (entries: readonly Spoken[]) => entries.some((entry) => entry.type === 'result');
const hasReasoning = (entries: readonly Spoken[]) =>
  entries.some(
    (entry) => entry.type === 'reply' && entry.parts.some((part) => part.type === 'reasoning' || part.providerData),
  );

const IMAGES = {
  mend: 'drop-old-images',
  applies: hasImages,
  warning: 'refused an image, so the images so far are left out',
} as const;

const USER_AFTER_TOOL = {
  mend: 'alternate-roles',
  applies: (entries: readonly Spoken[]) =>
    entries.some(
      (entry, at) => entry.type === 'result' && (entries[at + 1]?.type === 'user' || entries[at + 1]?.type === 'note'),
    ),
} as const;

const REMEDIES: Remedy[] = [
  { ...IMAGES, sign: /image|vision|multi-?modal|media.?type/i },
  {
    mend: 'alternate-roles',
    sign: /\buser\b.*\b(after|follow).*\btool\b|\btool\b.*\bfollowed by\b.*\b(assistant|user)\b|must alternate|consecutive (user )?messages|expected last role/i,
    applies: (entries) => entries.length > 1,
  },
  {
    mend: 'short-ids',
    sign: /(tool.?(call|use)|\bcall).{0,12}id\b.*(must|invalid|pattern|too long)|invalid.*(call|tool.?use).{0,12}id\b/i,
    applies: hasResults,
  },
  {
    mend: 'no-reasoning',
    sign: /reasoning_content.*(unsupported|not (permitted|allowed|supported))|(unknown|unrecognized|extra).*reasoning_content/i,
    applies: hasReasoning,
  },
  {
    mend: 'drop-old-reasoning',
    sign: /signature|thinking.{0,24}block|encrypted.content|reasoning.{0,3}(item|details)|type 'reasoning'/i,
    applies: hasReasoning,
  },
  {
    mend: 'no-effort',
    sign: /effort|thinking|reasoning/i,
    applies: (_, { effort }) => effort !== 'default',
    warning: 'refused the reasoning effort, so its own default is used',
  },
  {
    mend: 'no-sampling',
    sign: /temperature|top_p/i,
    applies: (_, { temperature, topP }) => (temperature ?? topP) !== undefined,
    warning: 'refused the temperature or top_p, so its own defaults are used',
  },
  { mend: 'no-output-limit', sign: /max_(completion_|output_)?tokens/i, applies: () => true },
  { mend: 'no-usage', sign: /stream_options|include_usage/, applies: () => true },
];

/** The mend to try next, if any. Some servers refuse with 404 or 500, so their words count for more than the status. */
export function remedyFor(
  fault: Fault,
  entries: readonly Spoken[],
  request: ModelRequest,
  tried: ReadonlySet<Mend>,
): Omit<Remedy, 'sign'> | undefined {
  const untried = (remedy: Omit<Remedy, 'sign'>) => !tried.has(remedy.mend) && remedy.applies(entries, request);
  const refused = ['rejected', 'not-found'].includes(fault.kind) || fault.status === 500;
  const words = fault.said.replace(/\S*\/\S*/g, '');
  const named = refused ? REMEDIES.find((remedy) => remedy.sign.test(words) && untried(remedy)) : undefined;
  // Some say no more than "invalid argument" or "too large". What loses nothing is tried first.
  const guesses = fault.kind === 'rejected' ? [USER_AFTER_TOOL, IMAGES] : fault.status === 413 ? [IMAGES] : [];
  return named ?? guesses.find(untried);
}

/** What a server has been seen to refuse. A mend is learnt only once a request with it has succeeded. */
export class Lessons {
  /** Rises with each lesson. */
  count = 0;
  readonly lasting: Set<Mend>;
  readonly withoutImages = new WeakSet<Spoken>();
  readonly withoutReasoning = new WeakSet<Spoken>();

  constructor(known: Mend[]) {
    this.lasting = new Set(known);
  }

  learn(mend: Mend, entries: readonly Spoken[]): void {
    this.count++;
    if (mend === 'drop-old-images') for (const entry of entries) this.withoutImages.add(entry);
    else if (mend === 'drop-old-reasoning') for (const entry of entries) this.withoutReasoning.add(entry);
    else this.lasting.add(mend);
  }
}
