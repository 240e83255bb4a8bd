import { useLayoutEffect } from 'preact/hooks';
import { type Chip, IMAGE_TYPES } from '../../src/protocol/view';

const MAX_IMAGE_BYTES = 5_000_000;

/** Throws an error, fit to show, for a file that is no image that models take. */
export async function imageChip(file: File): Promise<Chip> {
  if (!IMAGE_TYPES.some((type) => type === file.type)) {
    throw new Error(`${file.name} is not a PNG, JPEG, GIF or WebP image. Attach a file of the workspace with @.`);
  }
  if (file.size > MAX_IMAGE_BYTES) {
    throw new Error(`${file.name} is larger than ${MAX_IMAGE_BYTES / 1e6} MB. Crop it or scale it down.`);
  }
  const url = await new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(new Error(`${file.name} could not be read. Try attaching it again.`));
    reader.readAsDataURL(file);
  });
  return { kind: 'image', label: file.name, mediaType: file.type, base64: url.slice(url.indexOf(',') + 1) };
}

/**
 * The files dragged from the explorer or tabs. VS Code's own data type lists them all, the standard one only the first.
 */
export function droppedUris(data: DataTransfer): string[] {
  const list = data.getData('application/vnd.code.uri-list') || data.getData('text/uri-list');
  return list.split(/\r?\n/).filter((line) => /^(file|vscode-remote):/.test(line));
}

/** The whole chat accepts a drop. The drag events are kept from VS Code, which would open the file in an editor. */
export function useDrops(onDrop: (event: DragEvent) => void): void {
  useLayoutEffect(() => {
    const listening = new AbortController();
    const options = { signal: listening.signal };
    const claim = (event: DragEvent) => {
      event.preventDefault();
      event.stopPropagation();
    };
    document.addEventListener('dragenter', claim, options);
    document.addEventListener('dragover', claim, options);
    document.addEventListener('drop', onDrop, options);
    return () => listening.abort();
  }, [onDrop]);
}
