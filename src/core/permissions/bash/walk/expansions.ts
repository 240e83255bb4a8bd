import { forEachChild, type ParameterExpansionPart, type SyntaxNode } from 'unbash';
import { deeper, note, noteBashSyntax, type Scope } from '../analysis';
import { lookUp, NUMBER, type State, statesOf, withoutVariables } from './state';
import { assign, HIDDEN_SUBSTITUTION, hidesSubstitution } from './variables';
import { printsNumbers } from './words';

const ASSIGNED =
  /(?:\+\+|--)\s*([a-z_]\w*)|\b([a-z_]\w*)\s*(?:\[[^\]]*\])?\s*(?:\+\+|--|(?:[-+*/%&|^]|<<|>>)?=(?!=))/gi;

/** Arithmetic evaluates the text in each variable that it names, and that text can assign and run commands. */
export function evaluate(expression: string, state: State, scope: Scope): State {
  const shown = `((${expression}))`;
  // In arithmetic, single quotes quote nothing.
  const isQuoted = expression.match(/'[^']*'?/g)?.some((text) => /\$[({]|`/.test(text));
  if (isQuoted || (hidesSubstitution(expression) && expression.includes('\\')))
    note(shown, state, scope, { unknown: HIDDEN_SUBSTITUTION });
  const substitutions = expression.match(/\$\((?!\()[^()]*\)?|`[^`]*`?/g) ?? [];
  const names = substitutions
    .reduce((rest, text) => rest.replace(text, ''), expression)
    .match(/(?<![\w#])[a-z_]\w*|(?<=\$\{?)\d+/gi);
  const isText = (name: string) => {
    const value = lookUp(name, state);
    if (value === undefined)
      return state.variables.has(name) || /^(\d|_$|REPLY|OPTARG|BASH_REMATCH|MAPFILE)/.test(name);
    return typeof value === 'string' && !/^\s*-?\d*\s*$/.test(value);
  };
  let after = state;
  if (names?.some(isText) || !substitutions.every(printsNumbers)) {
    note(shown, state, scope);
    after = withoutVariables(state);
  }
  for (const [, before, behind] of expression.matchAll(ASSIGNED))
    after = assign(before ?? behind ?? '', NUMBER, after, scope);
  return after;
}

function expandParameter(part: ParameterExpansionPart, state: State, scope: Scope): State {
  const { operation, parameter, prefix, index, text } = part;
  let after = index && !/^[@*]$/.test(index.text) ? evaluate(index.text, state, scope) : state;
  if (prefix === '!' && !index && operation?.type !== 'Names') after = evaluate(parameter, after, scope);
  switch (operation?.type) {
    case 'Default':
      return operation.operator.endsWith('=') ? assign(parameter, undefined, after, scope) : after;
    case 'Slice':
      return evaluate(`${operation.offset.text},${operation.length?.text ?? 0}`, after, scope);
    case 'Transform':
    case 'Unknown':
      if (!/@[QEAKakUuL]\}$/.test(text)) note(text, state, scope, { unknown: 'This expansion may run its value.' });
      return after;
    default:
      return after;
  }
}

/** An arithmetic tree as text again. Its substitutions are walked apart from this. */
function arithmeticText(node: SyntaxNode | undefined): string {
  switch (node?.type) {
    case 'ArithmeticBinary':
      return arithmeticText(node.left) + node.operator + arithmeticText(node.right);
    case 'ArithmeticUnary':
      return node.prefix ? node.operator + arithmeticText(node.operand) : arithmeticText(node.operand) + node.operator;
    case 'ArithmeticTernary':
      return `${arithmeticText(node.test)}?${arithmeticText(node.consequent)}:${arithmeticText(node.alternate)}`;
    case 'ArithmeticGroup':
      return `(${arithmeticText(node.expression)})`;
    case 'ArithmeticWord':
      return node.value;
    case 'ArithmeticCommandExpansion':
      return node.text;
    default:
      return '';
  }
}

export const performArithmetic = (node: SyntaxNode | undefined, state: State, scope: Scope): State =>
  node ? evaluate(arithmeticText(node), perform(node, state, scope), scope) : state;

/** Analyses the side effects of expanding a node's words: substitutions, arithmetic and `${x:=y}`. */
export function perform(node: SyntaxNode, state: State, scope: Scope): State {
  const children = (inner: Scope) => {
    let after = state;
    forEachChild(node, (child) => {
      after = perform(child, after, inner);
    });
    return after;
  };
  switch (node.type) {
    case 'CommandExpansion':
    case 'ProcessSubstitution':
    case 'ArithmeticCommandExpansion': {
      const input = node.text.startsWith('>') ? { shown: 'a pipe' } : scope.input;
      const inner = deeper(scope, { exits: [], input, inParameter: false });
      if (!node.script) note(node.text, state, scope, { unknown: 'It could not be parsed.' });
      const after = node.script ? statesOf(scope.walk(node.script, [state], inner)) : [];
      // `${ command; }` runs in this very shell.
      const leaks = node.text.startsWith('${') && after.some((other) => other !== state);
      return leaks ? { ...state, folder: undefined, tainted: true } : state;
    }
    case 'ArithmeticExpansion':
      return performArithmetic(node.expression, state, deeper(scope));
    case 'ParameterExpansion':
      return expandParameter(node, children(deeper(scope, { inParameter: true })), scope);
    case 'SingleQuoted':
    case 'AnsiCQuoted':
      if (node.type === 'AnsiCQuoted') noteBashSyntax(node.text, state, scope);
      // Inside `${x:-…}` in a heredoc or in double quotes, single quotes quote nothing.
      if (scope.inParameter && /\$[({[]|`/.test(node.value))
        note(node.text, state, scope, { unknown: 'The shell may run what is inside these quotes.' });
      return state;
    case 'LocaleString':
    case 'BraceExpansion':
    case 'ExtendedGlob':
      noteBashSyntax(node.text, state, scope);
      return children(scope);
    case 'TestLogical':
      if (node.operator === '||') noteBashSyntax('[[ … || … ]]', state, scope);
      return children(scope);
    case 'ArithmeticGroup':
    case 'TestGroup':
      return children(deeper(scope));
    case 'Assignment':
      return node.index ? evaluate(node.index.text, children(scope), scope) : children(scope);
    case 'ArrayValue':
      return node.elements.reduce(
        (after, { text }) => evaluate(/^\[(.*)\]\+?=/s.exec(text)?.[1] ?? '', after, scope),
        children(scope),
      );
    case 'TestUnary':
      return node.operator === '-v' && /[[$`]/.test(node.operand.text)
        ? evaluate(node.operand.text, children(scope), scope)
        : children(scope);
    case 'TestBinary':
      if (node.operator === '>') noteBashSyntax('[[ … > … ]]', state, scope);
      if (!/^-(eq|ne|[lg][te])$/.test(node.operator)) return children(scope);
      return evaluate(`${node.left.text},${node.right.text}`, children(scope), scope);
    default:
      return children(scope);
  }
}
