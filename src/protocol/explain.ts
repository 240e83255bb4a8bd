import type { Finding, Layer, Rule, RuleSource, Verdict } from './permissions';

const LAYERS: Record<Layer, string> = {
  default: 'the defaults',
  'built-in-agent': "the agent's built-in rules",
  user: 'the user config',
  project: 'the project config',
  agent: "the agent's own block",
  session: 'this session',
  grant: 'an "Always" answer',
};

const VERDICTS: Record<Verdict, string> = { allow: 'is allowed', ask: 'needs approval', deny: 'is denied' };

/** Controls other than tab and newline, format characters (the bidirectional ones among them), odd spaces and blanks. */
const INVISIBLE = /(?![\t\n ])[\p{Cc}\p{Cf}\p{Z}\p{Cs}\p{Default_Ignorable_Code_Point}\u2800]/gu;

/** Writes out each character that could hide or reorder text, so that what is shown is what runs. */
export function showInvisibles(text: string): string {
  return text.replace(INVISIBLE, (character) => {
    const code = character.codePointAt(0) ?? 0;
    return `⟨U+${code.toString(16).toUpperCase().padStart(4, '0')}⟩`;
  });
}

export function describeSource({ layer, file, line }: RuleSource): string {
  if (file === undefined) return LAYERS[layer];
  return line === undefined ? file : `${file}:${line}`;
}

/** Such as `bash "git push *": deny (/home/me/app/reins.json:4)`. */
function describeRule({ name, pattern, action, source }: Rule): string {
  return showInvisibles(`${name} "${pattern}": ${action} (${describeSource(source)})`);
}

export function describeFinding({ name, subject, verdict, rule, needsPerson, reason }: Finding): string {
  const outcome = needsPerson ? 'needs a person' : VERDICTS[verdict];
  const byRule = rule ? ` ${needsPerson ? 'because of' : 'by'} the rule ${describeRule(rule)}` : '';
  return showInvisibles(
    `${subject === '*' ? name : `${name} "${subject}"`} ${outcome}${byRule}.${reason ? ` ${reason}` : ''}`,
  );
}

export function describeWarning({ file, line, message }: { file?: string; line?: number; message: string }): string {
  return file && !message.includes(file) ? `${file}${line ? `:${line}` : ''}: ${message}` : message;
}

export const describeVerdict = ({ verdict, needsPerson }: Pick<Finding, 'verdict' | 'needsPerson'>) =>
  needsPerson ? 'ask (needs a person)' : verdict;
