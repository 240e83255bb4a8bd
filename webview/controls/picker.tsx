import { Icon } from './button';
import { Popup } from './popup';

export interface Option<T> {
  value: T;
  label: string;
  detail?: string;
}

interface PickerProps<T> {
  name: string;
  icon?: string;
  class?: string;
  value: T;
  options: readonly Option<T>[];
  onPick(value: NoInfer<T>): void;
}

export function Picker<T extends string>({ name, icon, value, options, onPick, class: className }: PickerProps<T>) {
  const shown = options.find((option) => option.value === value)?.label ?? value;
  const face = (
    <>
      {icon && <Icon name={icon} />}
      <span class="clip">{shown}</span>
      <Icon name="chevron-down" />
    </>
  );
  return (
    <Popup label={`${name}: ${shown}`} role="menu" face={face} class={className}>
      {(close) =>
        options.map((option) => (
          <button
            key={option.value}
            type="button"
            role="menuitemradio"
            class="menu-item"
            tabIndex={-1}
            aria-checked={option.value === value}
            onClick={() => {
              close();
              onPick(option.value);
            }}
          >
            <Icon name={option.value === value ? 'check' : 'blank'} />
            <span>
              {option.label} {option.detail && <span class="detail">{option.detail}</span>}
            </span>
          </button>
        ))
      }
    </Popup>
  );
}
