/** A number that may be unknown. */
type Figure = number | null | undefined;

/** Query parameters. Those without a value are left out. */
type Params = Record<string, string | number | boolean | null | undefined>;

interface Route {
  segments: string[];
  params: Record<string, string | undefined>;
}

/** A request that failed. A transient failure may pass by itself. */
interface Failure extends Error {
  status: number;
  transient: boolean;
}

/** Has neither data nor an error while its first answer is on the way. */
interface Query<T> {
  data?: T;
  error?: Failure;
  /** An answer is on its way, so `data` may be old. */
  pending?: boolean;
}

/** Is told how far long work has come. */
type ProgressListener = (job: { state?: string; phase: Api.Text; progress: Figure }) => void;

/** What every view of a target is given. */
interface TargetScope {
  status: Api.Status;
  target: Api.Target;
  /** Newest first. */
  snapshots: Api.Snapshot[];
  params: Route['params'];
}

/** What a view of a snapshot is given besides. */
interface Scope extends TargetScope {
  current: Api.Summary;
  baseline: Api.Summary | undefined;
  /** The address of another view of these same two snapshots. */
  href(view: string, params?: Params): string;
  /** This view's address with some changes. It holds the two snapshots still, as any address with an id in it must. */
  here(changes: Params): string;
  /** An API path under the current snapshot. */
  api(resource: string, params?: Params): string;
  /** The same, compared with the baseline if there is one. */
  compared(resource: string, params?: Params): string;
}

/** A page of a target. One with a label has a tab; a detail is named TAB/DETAIL. */
type View = { name: string; label?: string } & (
  | { needs: 'target'; draw(scope: TargetScope): unknown }
  | { needs: 'snapshot' | 'heap' | 'graph'; draw(scope: Scope): unknown }
);

/** Set by vendor/chart.js. */
declare var Chart: typeof import('chart.js').Chart;
