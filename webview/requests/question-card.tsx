import type { Question, QuestionAnswer, QuestionRequest } from '../../src/protocol/requests';
import { Button } from '../controls/button';
import { ScrollArea } from '../controls/scroll-area';
import { isSubmit } from '../controls/text-area';
import { keepUnsent, useKept } from '../host';

interface Reply {
  picked: string[];
  own: string;
}

const noReply: Reply = { picked: [], own: '' };

const answersOf = ({ picked, own }: Reply) => (own.trim() ? [...picked, own.trim()] : picked);

export function QuestionCard({
  request,
  onAnswer,
}: {
  request: QuestionRequest;
  onAnswer(answer: QuestionAnswer): void;
}) {
  const { id, questions } = request;
  const [replies, setReplies] = useKept(
    `answers:${id}`,
    questions.map(() => noReply),
  );
  const answers = questions.map((_, index) => answersOf(replies[index] ?? noReply));
  const complete = answers.every((answer, index) => answer.length > 0 || questions[index]?.optional);
  const submit = () => complete && onAnswer({ kind: 'answers', answers });
  const change = (next: Reply[]) => {
    setReplies(next);
    keepUnsent(id, next.flatMap(({ own }) => own.trim() || []).join('\n'));
  };
  return (
    <>
      <ScrollArea class="request-body" label="Questions">
        {questions.map((question, index) => (
          <QuestionFields
            key={index}
            name={`${id}-${index}`}
            question={question}
            reply={replies[index] ?? noReply}
            onChange={(reply) => change(replies.with(index, reply))}
            onSubmit={submit}
          />
        ))}
      </ScrollArea>
      <div class="actions">
        <Button primary disabled={!complete} onClick={submit}>
          Submit
        </Button>
        <Button onClick={() => onAnswer({ kind: 'dismiss' })}>Dismiss</Button>
        {questions.length > 1 && (
          <span class="muted">
            {answers.filter((answer) => answer.length > 0).length} of {questions.length} answered
          </span>
        )}
      </div>
    </>
  );
}

interface FieldsProps {
  name: string;
  question: Question;
  reply: Reply;
  onChange(reply: Reply): void;
  onSubmit(): void;
}

function QuestionFields({ name, question, reply: { picked, own }, onChange, onSubmit }: FieldsProps) {
  const { multiple } = question;
  const toggled = (label: string) =>
    picked.includes(label) ? picked.filter((other) => other !== label) : [...picked, label];
  const onKeyDown = (event: KeyboardEvent) => isSubmit(event) && onSubmit();
  return (
    <fieldset class="question">
      <legend>
        <span class="detail">{question.header}</span> <strong class="verbatim">{question.question}</strong>
      </legend>
      {question.options.map(({ label, description }) => (
        <label key={label} class="option hoverable">
          <input
            type={multiple ? 'checkbox' : 'radio'}
            name={name}
            checked={picked.includes(label)}
            onChange={() => onChange({ own, picked: multiple ? toggled(label) : [label] })}
            onKeyDown={onKeyDown}
          />
          <span>
            {label} <span class="detail">{description}</span>
          </span>
        </label>
      ))}
      <input
        type="text"
        class="field"
        aria-label="Your own answer"
        placeholder="Your own answer"
        value={own}
        onInput={(event) => onChange({ own: event.currentTarget.value, picked: multiple ? picked : [] })}
        onKeyDown={onKeyDown}
      />
    </fieldset>
  );
}
