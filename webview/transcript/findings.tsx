import { describeSource, showInvisibles } from '../../src/protocol/explain';
import type { Finding, Rule } from '../../src/protocol/permissions';
import { Icon } from '../controls/button';
import { FileLink, useShownPath } from '../controls/file-link';
import { baseName } from '../format';

const LOOKS = {
  deny: { icon: 'circle-slash', outcome: 'is denied' },
  person: { icon: 'person', outcome: 'needs a person' },
  ask: { icon: 'law', outcome: 'needs approval' },
};

export function Findings({ findings }: { findings: Finding[] }) {
  const shownPath = useShownPath();
  if (findings.length === 0) return null;
  return (
    <ul class="findings" aria-label="Reasons">
      {findings.map(({ name, subject, verdict, rule, reason, needsPerson }, index) => {
        const { icon, outcome } = LOOKS[verdict === 'deny' ? verdict : needsPerson ? 'person' : 'ask'];
        return (
          <li key={index} class="mark">
            <Icon name={icon} />
            <span>
              <code>{subject === '*' ? showInvisibles(name) : shownPath(subject)}</code> {outcome}
              {rule && <ByRule rule={rule} />}. {reason && showInvisibles(reason)}
            </span>
          </li>
        );
      })}
    </ul>
  );
}

function ByRule({ rule: { name, pattern, action, source } }: { rule: Rule }) {
  const { file, line } = source;
  const shown = useShownPath()(file ?? '');
  return (
    <>
      {' by '}
      <code>{showInvisibles(`${name} "${pattern}": ${action}`)}</code>
      {' in '}
      {file ? (
        <FileLink path={file} line={line}>
          {describeSource({ ...source, file: shown === file ? baseName(file) : shown })}
        </FileLink>
      ) : (
        describeSource(source)
      )}
    </>
  );
}
