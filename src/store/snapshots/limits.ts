export interface TreeLimits {
  /** Files and folders. A scan that finds more gives up. */
  entries: number;
  /** The largest files that do not fit stay unsaved. */
  bytes: number;
}

export const PROJECT_LIMITS: TreeLimits = { entries: 1_000_000, bytes: 4e9 };
/** For a project that is the home folder, so that one in a container is saved and a user's is not. */
export const HOME_LIMITS: TreeLimits = { entries: 20_000, bytes: 200e6 };
/** For a folder that a command names and the project's snapshot does not include. */
export const NAMED_FOLDER_LIMITS: TreeLimits = { entries: 2000, bytes: 200e6 };
/** What is saved ahead of the first command, which may never come. */
export const PREPARED_BYTES = 200e6;

export const STORE_BYTES = 8e9;
export const KEPT_DAYS = 30;
