// Writes a GGUF model of about 1 MB whose weights are set by formula. It replies with one given tool call, and with
// ANSWER once a tool's result is in its prompt. Real servers can so be made to parse a call, with no download.
//
// Each piece of the reply is one token with a dimension of its own, and the output matrix leads from each to the next.
// The single attention head looks for <tool_response>, and sets the dimension that outvotes the start of the call.

export const ANSWER = 'Saw the result.';

/** An image that the model cannot take. */
export const PIXEL = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);

const WIDTH = 32;
const DIMENSION = { anyToken: 0, result: 1, resultInView: 2, answer: 3, firstPiece: 4 };
const [START, END, RESULT] = ['<|im_start|>', '<|im_end|>', '<tool_response>'];
const [NORMAL, CONTROL, USER_DEFINED] = [1, 3, 4];
const SPECIAL = new Map([
  [START, CONTROL],
  [END, CONTROL],
  ['<tool_call>', USER_DEFINED],
  ['</tool_call>', USER_DEFINED],
  [RESULT, USER_DEFINED],
]);
/** How the "llama-bpe" tokeniser splits text before it looks each piece up. */
const WORD = /[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s+/gu;

/** llama.cpp takes its chat template from the model. */
const JINJA_TEMPLATE = String.raw`
{%- if tools %}{{ '${START}system\n' + (tools | tojson) + '${END}\n' }}{% endif %}
{%- for message in messages %}
  {{- '${START}' + message.role + '\n' }}
  {%- if message.role == 'tool' %}{{ '${RESULT}\n' }}{% endif %}
  {{- message.content or '' }}
  {%- for call in message.tool_calls or [] %}
    {{- '<tool_call>\n{"name": "' + call.function.name + '", "arguments": ' }}
    {{- (call.function.arguments | tojson) + '}\n</tool_call>' }}
  {%- endfor %}
  {{- '${END}\n' }}
{%- endfor %}
{%- if add_generation_prompt %}{{ '${START}assistant\n' }}{% endif %}`.trim();

/** Ollama needs the same in Go's syntax, and tells from it that a model can call tools. */
export const GO_TEMPLATE = `{{ if .Tools }}{{ .Tools }}{{ end }}{{ range .Messages }}${START}{{ .Role }}
{{ if eq .Role "tool" }}${RESULT}{{ end }}{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}{{ .Content }}{{ if .ToolCalls }}<tool_call>
{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}
</tool_call>{{ end }}${END}
{{ end }}${START}assistant
`;

/** A byte-level vocabulary spells each byte as a printable character. */
const BYTE_GLYPHS = (() => {
  let substitute = 256;
  const isPrintable = (byte: number) => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
  return Array.from({ length: 256 }, (_, byte) => String.fromCharCode(isPrintable(byte) ? byte : substitute++));
})();
const spelled = (text: string) => Array.from(Buffer.from(text), (byte) => BYTE_GLYPHS[byte]).join('');

/** Each word of `corpus` becomes one token, so that prompts count about as they do with a real model.
 * `thought` is what it writes before the call, a token a piece. */
export function tinyModel(command: string, corpus: string, thought: string[] = []): Buffer {
  const call = ['\n{"name": "bash", ', '"arguments": {"command": ', JSON.stringify(command), '}}\n'];
  const pieces = [...thought, '<tool_call>', ...call, '</tool_call>'];
  const words = [...(corpus.match(WORD) ?? []), 'th', ...pieces, ANSWER, ...SPECIAL.keys()];
  const tokens = [...new Set([...BYTE_GLYPHS, ...words.map(spelled)])];
  const idOf = (text: string) => tokens.indexOf(spelled(text));
  const metadata = {
    'general.architecture': text('llama'),
    'general.file_type': integer(0),
    'llama.context_length': integer(32_768),
    'llama.embedding_length': integer(WIDTH),
    'llama.block_count': integer(1),
    'llama.feed_forward_length': integer(WIDTH),
    'llama.attention.head_count': integer(1),
    'llama.attention.head_count_kv': integer(1),
    'llama.attention.layer_norm_rms_epsilon': float(1e-6),
    'llama.rope.dimension_count': integer(WIDTH),
    // So large that the last dimension, which the attention head uses, does not turn with the position.
    'llama.rope.freq_base': float(1e12),
    'llama.vocab_size': integer(tokens.length),
    'tokenizer.ggml.model': text('gpt2'),
    'tokenizer.ggml.pre': text('llama-bpe'),
    'tokenizer.ggml.tokens': list(TYPE.string, tokens.map(string)),
    'tokenizer.ggml.token_type': list(
      TYPE.int32,
      tokens.map((token) => uint32(SPECIAL.get(token) ?? NORMAL)),
    ),
    'tokenizer.ggml.merges': list(TYPE.string, [string('t h')]),
    'tokenizer.ggml.bos_token_id': integer(idOf(START)),
    'tokenizer.ggml.eos_token_id': integer(idOf(END)),
    'tokenizer.ggml.add_bos_token': [uint32(TYPE.boolean), Buffer.of(0)],
    'tokenizer.chat_template': text(JINJA_TEMPLATE),
  };
  return gguf(metadata, weights(tokens.length, pieces.map(idOf), idOf));
}

function weights(tokenCount: number, pieces: number[], idOf: (text: string) => number): Record<string, Float32Array> {
  const matrix = (rows: number, cells: [row: number, column: number, value: number][] = []) => {
    const values = new Float32Array(rows * WIDTH);
    for (const [row, column, value] of cells) values[row * WIDTH + column] = value;
    return values;
  };
  const ownDimension = new Map([
    [idOf(RESULT), DIMENSION.result],
    [idOf(ANSWER), DIMENSION.answer],
    ...pieces.map((id, at): [number, number] => [id, DIMENSION.firstPiece + at]),
  ]);
  const norm = new Float32Array(WIDTH).fill(1);
  return {
    token_embd: matrix(
      tokenCount,
      Array.from({ length: tokenCount }, (_, id) => [id, ownDimension.get(id) ?? DIMENSION.anyToken, 1]),
    ),
    output_norm: norm,
    output: matrix(tokenCount, [
      [pieces[0] ?? 0, DIMENSION.anyToken, 20],
      ...pieces.map((_, at): [number, number, number] => [pieces[at + 1] ?? idOf(END), DIMENSION.firstPiece + at, 20]),
      [idOf(ANSWER), DIMENSION.resultInView, 40],
      [idOf(END), DIMENSION.answer, 80],
    ]),
    'blk.0.attn_norm': norm,
    'blk.0.attn_q': matrix(WIDTH, [[WIDTH - 1, DIMENSION.anyToken, 4]]),
    'blk.0.attn_k': matrix(WIDTH, [[WIDTH - 1, DIMENSION.result, 4]]),
    'blk.0.attn_v': matrix(WIDTH, [[0, DIMENSION.result, 1]]),
    'blk.0.attn_output': matrix(WIDTH, [[DIMENSION.resultInView, 0, 1 / Math.sqrt(WIDTH)]]),
    'blk.0.ffn_norm': norm,
    'blk.0.ffn_gate': matrix(WIDTH),
    'blk.0.ffn_up': matrix(WIDTH),
    'blk.0.ffn_down': matrix(WIDTH),
  };
}

// The GGUF format, version 3.

const TYPE = { uint32: 4, int32: 5, float32: 6, boolean: 7, string: 8, array: 9 };
const [F32_TENSOR, ALIGNMENT] = [0, 32];

const uint32 = (value: number) => Buffer.from(Uint32Array.of(value).buffer);
const uint64 = (value: number) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const string = (value: string) => Buffer.concat([uint64(Buffer.byteLength(value)), Buffer.from(value)]);
const text = (value: string) => [uint32(TYPE.string), string(value)];
const integer = (value: number) => [uint32(TYPE.uint32), uint32(value)];
const float = (value: number) => [uint32(TYPE.float32), Buffer.from(Float32Array.of(value).buffer)];
const list = (type: number, items: Buffer[]) => [uint32(TYPE.array), uint32(type), uint64(items.length), ...items];

function gguf(metadata: Record<string, Buffer[]>, tensors: Record<string, Float32Array>): Buffer {
  let offset = 0;
  const descriptions = Object.entries(tensors).flatMap(([name, values]) => {
    const shape = values.length === WIDTH ? [WIDTH] : [WIDTH, values.length / WIDTH];
    const start = offset;
    offset += values.byteLength;
    return [string(`${name}.weight`), uint32(shape.length), ...shape.map(uint64), uint32(F32_TENSOR), uint64(start)];
  });
  const header = Buffer.concat([
    Buffer.from('GGUF'),
    uint32(3),
    uint64(Object.keys(tensors).length),
    uint64(Object.keys(metadata).length),
    ...Object.entries(metadata).flatMap(([key, value]) => [string(key), ...value]),
    ...descriptions,
  ]);
  const padding = Buffer.alloc((ALIGNMENT - (header.length % ALIGNMENT)) % ALIGNMENT);
  return Buffer.concat([header, padding, ...Object.values(tensors).map((values) => Buffer.from(values.buffer))]);
}
