/** Whether the Sessions view is shown. It is both a key of the workspace's state and a context key. */
export const SHOWS_SESSIONS = 'reins.showsSessions';
