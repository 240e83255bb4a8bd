import * as z from 'zod';
import type { Json, JsonObject } from '../../protocol/entries';
import type { Question, QuestionAnswer } from '../../protocol/requests';
import { objectOf, objectsOf, textOf } from '../base/json';
import { headOf, oneLine } from '../base/strings';

export type ElicitationAnswer = { action: 'accept'; content: JsonObject } | { action: 'decline' };

/** Answers a server's request for input. `ended` aborts when the call that it belongs to is over. */
export type Elicit = (request: JsonObject, ended: AbortSignal) => Promise<ElicitationAnswer>;

export const DECLINED: ElicitationAnswer = { action: 'decline' };

const SKIP = 'Leave it out';
const MOST_FIELDS = 30;
const MOST_ROUNDS = 3;

interface Field {
  name: string;
  schema: JsonObject;
  isRequired: boolean;
  /** The values that can be picked, by their labels. */
  choices: Map<string, Json>;
}

/** Puts a server's form to the person as questions, and asks again for each answer that does not fit its field. */
export async function fillForm(
  server: string,
  { message, requestedSchema, mode = 'form' }: JsonObject,
  ask: (questions: Question[]) => Promise<QuestionAnswer>,
): Promise<ElicitationAnswer> {
  const fields = fieldsOf(objectOf(requestedSchema));
  if (mode !== 'form' || fields.length > MOST_FIELDS) return DECLINED;
  const opening = `The MCP server "${server}" asks: ${headOf(textOf(message) ?? '', 2000)}`;
  if (fields.length === 0) {
    const options = ['Accept', 'Decline'].map((label) => ({ label, description: '' }));
    const reply = await ask([{ header: server, question: opening, options }]);
    return reply.kind === 'answers' && reply.answers[0]?.[0] === 'Accept'
      ? { action: 'accept', content: {} }
      : DECLINED;
  }
  const content = new Map<string, Json>();
  let open = fields.map((field, index) => ({ field, before: index === 0 ? opening : '' }));
  for (let round = 0; round < MOST_ROUNDS && open.length > 0; round++) {
    const reply = await ask(open.map(({ field, before }) => questionOf(field, before)));
    if (reply.kind === 'dismiss') return DECLINED;
    open = open.flatMap(({ field }, index) => {
      const { value, fault } = readAnswer(field, reply.answers[index] ?? []);
      if (fault) return { field, before: `The MCP server "${server}" cannot take that answer. ${fault}.` };
      if (value !== undefined) content.set(field.name, value);
      return [];
    });
  }
  return open.length > 0 ? DECLINED : { action: 'accept', content: Object.fromEntries(content) };
}

function fieldsOf({ properties, required }: JsonObject): Field[] {
  return Object.entries(objectOf(properties)).map(([name, given]) => {
    const schema = objectOf(given);
    const isRequired = Array.isArray(required) && required.includes(name);
    return { name, schema, isRequired, choices: new Map(choicesOf(schema)) };
  });
}

function choicesOf(schema: JsonObject): [string, Json][] {
  if (schema.type === 'boolean') return Object.entries({ Yes: true, No: false });
  const { enum: values, enumNames, oneOf, anyOf } = schema.type === 'array' ? objectOf(schema.items) : schema;
  const names = Array.isArray(enumNames) ? enumNames : [];
  if (Array.isArray(values)) return values.map((value, index) => [String(names[index] ?? value), value]);
  const titled = objectsOf(oneOf ?? anyOf);
  if (titled.length > 0) return titled.map(({ const: value = null, title }) => [String(title ?? value), value]);
  return schema.default == null ? [] : [[String(schema.default), schema.default]];
}

function questionOf({ name, schema, isRequired, choices }: Field, before: string): Question {
  const title = textOf(schema.title) ?? name;
  const usual = [schema.default].flat();
  const options = [...choices].map(([label, value]) => ({
    label,
    description: usual.includes(value) ? 'The default' : '',
  }));
  return {
    header: oneLine(title, 30),
    question: [before, oneLine(textOf(schema.description) ?? title, 500)].filter(Boolean).join('\n\n'),
    options: isRequired ? options : [...options, { label: SKIP, description: '' }],
    multiple: schema.type === 'array',
    optional: !isRequired,
  };
}

function readAnswer({ schema, isRequired, choices }: Field, answers: string[]): { value?: Json; fault?: string } {
  const given = answers.map((answer) => answer.trim()).filter((answer) => answer && answer !== SKIP);
  if (given.length === 0) return isRequired ? { fault: 'This one is required' } : {};
  const isNumber = schema.type === 'number' || schema.type === 'integer';
  const values = given.map((answer) => {
    const label = choices.has(answer)
      ? answer
      : [...choices.keys()].find((each) => each.toLowerCase() === answer.toLowerCase());
    return label === undefined ? (isNumber ? Number(answer) : answer) : (choices.get(label) ?? null);
  });
  const value = schema.type === 'array' ? values : values[0];
  const { error } = z.fromJSONSchema(schema as z.core.JSONSchema.JSONSchema).safeParse(value);
  return error ? { fault: error.issues[0]?.message } : { value };
}
