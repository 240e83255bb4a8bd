// Servers write null for a field that they mean to leave out, and the library would drop the whole message for it.
import { isObject, objectOf, objectsOf, parsedOrNothing, textOf } from '../../core/base/json';
import type { JsonObject } from '../../protocol/entries';

const withoutNulls = (object: JsonObject) => Object.fromEntries(Object.entries(object).filter(([, v]) => v !== null));

/** A server's message in the form that the library accepts. */
export function lenientMessage(message: JsonObject): JsonObject {
  const { result } = message;
  return { ...withoutNulls(message), ...(isObject(result) && { result: lenientResult(result) }) };
}

/** The same for the messages in an HTTP response, which is one JSON value or a stream of events. */
export function lenientResponse(response: Response): Response {
  if (!response.ok || !response.body) return response;
  let rest = '';
  const byLine = new TransformStream<string, string>({
    transform(text, controller) {
      const cut = text.lastIndexOf('\n') + 1;
      if (cut > 0) controller.enqueue(lenientLines(rest + text.slice(0, cut)));
      rest = cut > 0 ? text.slice(cut) : rest + text;
    },
    flush: (controller) => controller.enqueue(lenientLines(rest)),
  });
  const body = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(byLine);
  return new Response(body.pipeThrough(new TextEncoderStream()), response);
}

function lenientLines(text: string): string {
  return text.replace(/(?<=^|\n)(data: ?)?(\{[^\r\n]*)/g, (line, field = '', json: string) => {
    const message = objectOf(parsedOrNothing(json));
    return message.jsonrpc ? field + JSON.stringify(lenientMessage(message)) : line;
  });
}

function lenientResult(result: JsonObject): JsonObject {
  const { tools, content, capabilities, serverInfo, prompts, resources, contents } = result;
  return {
    ...withoutNulls(result),
    ...(isObject(capabilities) && { capabilities: withoutNulls(capabilities) }),
    ...(isObject(serverInfo) && { serverInfo: withoutNulls(serverInfo) }),
    ...(Array.isArray(content) && { content: objectsOf(content).map(withoutNulls) }),
    ...(Array.isArray(contents) && { contents: objectsOf(contents).map(withoutNulls) }),
    ...(Array.isArray(resources) && { resources: objectsOf(resources).map(withoutNulls) }),
    ...(Array.isArray(prompts) && {
      prompts: objectsOf(prompts).map((prompt) => ({
        ...withoutNulls(prompt),
        arguments: objectsOf(prompt.arguments).map(withoutNulls),
      })),
    }),
    ...(Array.isArray(tools) && { tools: objectsOf(tools).flatMap(usableTool) }),
  };
}

function usableTool({ name, description, inputSchema, execution, annotations }: JsonObject): JsonObject[] {
  // Such a tool can only be called as a task, which Reins does not do.
  if (!textOf(name) || objectOf(execution).taskSupport === 'required') return [];
  const { properties, ...schema } = objectOf(inputSchema);
  const usableSchema = { ...schema, ...(isObject(properties) && { properties }) };
  const readOnlyHint = objectOf(annotations).readOnlyHint === true;
  return [{ name, description: textOf(description), inputSchema: usableSchema, annotations: { readOnlyHint } }];
}
