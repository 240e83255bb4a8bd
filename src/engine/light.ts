// The helpers that a host shares with the engine. Activation may import them: none loads the rest.
export { BUILD_ID } from '../core/build';
export { codeOf, failureOf, messageOf, ReinsError, ToolError } from '../core/errors';
export { withLf } from '../core/files/lines';
export { editsBetween } from '../core/files/narrow';
export { newId } from '../core/ids';
export { within } from '../core/language/within';
export { EDITOR as EDITOR_PROVIDER } from '../core/models/providers';
export { absolutePath, comparablePath, isInside, shownPath } from '../core/paths';
export { counted, cutMiddle, headOf, oneLine, tailOf } from '../core/text';
export { timerDelay } from '../core/time';
export { nodeDisk } from '../node/disk';
export { diskFiles } from '../node/disk-files';
export { readPrivateJson, writePrivateJson } from '../node/private-file';
export { inRealFolder, reportFileOperation, reportSave } from '../node/undo/editor-writes';
export { isSameFolder } from '../node/workspace';
