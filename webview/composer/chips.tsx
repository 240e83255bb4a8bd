import type { Chip, LiveSource } from '../../src/protocol/view';
import { Icon, IconButton } from '../controls/button';
import { baseName, imageUrl } from '../format';

const LIVE_SOURCES: Record<LiveSource, { icon: string; label: string }> = {
  problems: { icon: 'warning', label: 'Problems' },
  changes: { icon: 'git-compare', label: 'Git changes' },
  terminal: { icon: 'terminal', label: 'Last terminal command' },
};

function lookOf(chip: Chip): { icon: string; label: string } {
  if (chip.kind === 'live') return LIVE_SOURCES[chip.source];
  if (chip.kind !== 'file') return { icon: 'note', label: chip.label };
  const { path, lines } = chip;
  if (!lines) return { icon: path.endsWith('/') ? 'folder' : 'file', label: baseName(path) };
  return { icon: 'selection', label: `${baseName(path)}:${lines.from}${lines.to > lines.from ? `-${lines.to}` : ''}` };
}

export function Chips({ chips, onRemove }: { chips: Chip[]; onRemove(chip: Chip): void }) {
  if (chips.length === 0) return null;
  return (
    <ul class="chips" aria-label="Attachments">
      {chips.map((chip, index) => {
        const { icon, label } = lookOf(chip);
        return (
          <li key={index} class="chip" title={chip.kind === 'file' ? chip.path : label}>
            {chip.kind === 'image' ? <img src={imageUrl(chip)} alt="" /> : <Icon name={icon} />}
            <span class="clip">{label}</span>
            <IconButton icon="close" label={`Remove ${label}`} onClick={() => onRemove(chip)} />
          </li>
        );
      })}
    </ul>
  );
}
