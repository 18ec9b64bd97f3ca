// What the dashboard reads of the API's answers. openapi.yaml is the reference.

declare namespace Api {
  type Text = string | null;

  interface List<Row> {
    items: Row[];
    total: number;
    totals?: Record<string, Figure>;
    notes?: string[];
  }

  interface Status {
    version: string;
    hostname: string;
    role: string;
    observe_only: boolean;
  }

  interface Job {
    id: string;
    state: string;
    phase: Text;
    progress: Figure;
    result: any;
    created: boolean | null;
    error: { status: number; detail: string } | null;
  }

  interface Process {
    pid: number;
    name: string;
    command: Text;
    runtime: { version: Text } | null;
    container?: { id: Text; name: Text; pod: Text; namespace: Text } | null;
    resident_bytes: Figure;
  }

  interface Target extends Process {
    id: string;
    state: string;
    started_at: Text;
    ended_at: Text;
    exit: { reason: string; detail: Text } | null;
    previous_run: Text;
    next_run: Text;
    user: Text;
    limit_used_bytes: Figure;
    limit_bytes: Figure;
    trend: Figure[];
    schedule: { interval_seconds: Figure; suspended: boolean; reason: Text; last_error: Text };
    snapshot_count: number;
    latest_snapshot: { id: string; name: Text; taken_at: string; live_bytes: Figure; examined: boolean } | null;
    worst_finding: { severity: string; title: string } | null;
    capabilities: { name: string; available: boolean; reason: Text; remedy: Text }[];
  }

  interface Timeline {
    from: string;
    to: string;
    samples: ({ at: string } & Record<`${string}_bytes`, Figure>)[];
    gcs: { at: string; generation: number; collections: number; induced?: boolean; pause_ms: Figure }[];
    gaps: { from: string; to: string }[];
  }

  interface Recording {
    kind: string;
    state: string;
    seconds_left: Figure;
    default_duration_seconds: Figure;
    cost: Text;
    reason: Text;
  }

  interface Snapshot {
    id: string;
    target: string;
    number: number;
    name: Text;
    taken_at: string;
    cause: string;
    cause_detail: Text;
    has_graph: boolean;
    live_bytes: Figure;
    live_objects: Figure;
    capture: {
      method: Text;
      method_reason?: Text;
      pause_ms: Figure;
      duration_ms?: Figure;
      complete: boolean;
      parts?: { name: string; state: string; reason: Text }[];
    };
  }

  interface Summary extends Snapshot {
    stack_only_bytes: Figure;
    finalizer_queue_bytes: Figure;
    garbage_awaiting_finalization_bytes: Figure;
    memory: {
      resident_bytes: Figure;
      private_bytes: Figure;
      committed_bytes: Figure;
      categories: { category: string; resident_bytes: Figure }[];
    };
    generations: Record<string, { size_bytes: Figure; live_bytes: Figure; garbage_bytes: Figure; free_bytes: Figure }>;
    loh: {
      size_bytes: Figure;
      fragment_count: Figure;
      fragment_bytes: Figure;
      largest_fragment_bytes: Figure;
      unusable_bytes: Figure;
      threshold_bytes: Figure;
      verdict: Text;
      verdict_reason: Text;
      remedy: Text;
    };
    assemblies: { count: Figure; dynamic_count: Figure; warning: Text };
    malloc: { arenas: Figure; in_use_bytes: Figure; free_resident_bytes: Figure; reason: Text };
    breakdown: { total_bytes: number; basis: string; slices: { name: string; bytes: Figure }[] } | null;
    resources: {
      thread_count: Figure;
      file_mapping_count: Figure;
      waiting_async_count: Figure;
      descriptors: { name: string; count: Figure }[];
      handles: { name: string; count: Figure }[];
    };
    gc_activity: {
      window_seconds: number;
      count: number;
      full_count: number;
      paused_percent: Figure;
      longest_pause_ms: number;
      allocated_bytes_per_second: Figure;
      pauses: { up_to_ms: Figure; count: number }[];
    } | null;
    baseline?: Summary;
  }

  interface Sized {
    count: Figure;
    bytes: Figure;
    retained_bytes: Figure;
  }

  interface Type extends Sized {
    bytes_percent?: Figure;
    label?: string;
    id: Text;
    name: string;
    module: Text;
    estimated?: boolean;
    baseline?: Sized & { id: Text };
    change?: Sized & { created: Figure; deleted: Figure; uncertain?: Figure };
  }

  interface LohFragment {
    address: string;
    size_bytes: number;
    offset_bytes: number;
  }

  interface RegionTotal {
    size_bytes: Figure;
    resident_bytes: Figure;
    change?: Record<string, Figure>;
  }

  interface RegionList extends List<unknown> {
    usage: RegionTotal;
    private: RegionTotal;
    categories: (RegionTotal & { category: string })[];
  }

  interface AccountPart {
    name: string;
    label: string;
    description: Text;
    group: string;
    bytes: Figure;
    change_bytes?: Figure;
  }

  interface Account {
    total_bytes: Figure;
    basis: string;
    limit_bytes: Figure;
    resident_bytes: Figure;
    mapped_twice_bytes: Figure;
    parts: AccountPart[];
    notes?: string[];
  }

  interface PageTotals {
    totals: Record<string, Figure>;
    swapped_pages: Figure;
  }

  interface PageMap extends PageTotals {
    id: string;
    taken_at: string;
    page_size: number;
    duplicates_known: boolean;
    notes?: string[];
    processes: (PageTotals & {
      pid: number;
      name: string;
      modules: { path: string; start_address: string; end_address: string }[];
    })[];
  }

  interface PageLine {
    pid: number;
    base_address: string;
    pages: Text;
    symbol?: Text;
    page_count: number;
    component: Text;
  }

  interface Step {
    id?: string;
    type: string;
    label: string;
    type_id: Text;
    field: Text;
    repeats?: number;
    link: Text;
    cycle: number;
  }

  interface Path {
    root: { kind: string; label: string };
    uncertain: boolean;
    steps: Step[];
    folded: { root: string; steps: { step: number; field: Text; meaning: Text }[] };
  }

  interface PathGroup extends Path {
    count: number;
    bytes: number;
    example: Text;
    change?: { bytes: Figure };
  }

  interface Frame {
    function: Text;
    module: Text;
    source_file?: Text;
    line?: Figure;
    managed?: boolean;
    address?: Text;
  }

  interface Reference {
    label: string;
    id: string;
    type: string;
    field: Text;
    bytes: Figure;
    retained_bytes: Figure;
  }

  interface HeapObject {
    count: Figure;
    capacity: Figure;
    id: string;
    label: string;
    address: Text;
    type: string;
    type_id: string;
    generation: Text;
    bytes: Figure;
    retained_bytes: Figure;
    path: Path | null;
    identity: Text;
    live: boolean;
    pinned: boolean;
    dominator: { id: string; type: string; label: string } | null;
    references: Reference[];
    reference_count: number;
    referrers: Reference[];
    referrer_count: number;
    roots: Path['root'][];
    root_count: number;
    allocation_stack: Frame[] | null;
  }

  interface Kept {
    objects: Figure;
    sampled: boolean;
    expires_at: string;
  }

  interface Value {
    name?: string;
    kind: string;
    type: Text;
    text: Text;
    object: Text;
    length: Figure;
    cut: boolean;
    fields?: Value[] | null;
  }

  interface ObjectValues extends Value {
    fields: Value[];
    entries: {
      count: Figure;
      total: number;
      cut: boolean;
      has_keys: boolean;
      items: { index: number; key: Value | null; value: Value | null }[];
    } | null;
  }

  interface Tally extends List<unknown> {
    fields: string[];
    counted: number;
    sampled: boolean;
    prefixes: { text: string; count: number; bytes: number; share: number }[];
  }

  interface Dominator extends Sized {
    label?: string;
    id: Text;
    name: string;
    kind: string;
    type_id: Text;
    has_children: boolean;
    change?: { retained_bytes: Figure };
  }

  interface Profile {
    recording: boolean;
    mode: string;
    lost_events?: Figure;
  }

  interface Site {
    count: Figure;
    bytes: Figure;
    samples: Figure;
    frames: Frame[];
  }

  interface FlameNode {
    parent: number | null;
    name: string;
    module: Text;
    source_file: Text;
    line: Figure;
    count: number;
    bytes: number;
    samples: Figure;
  }

  interface NativeModule {
    id: Text;
    kind: string;
    name: string;
    path: Text;
    bytes: Figure;
    baseline?: { bytes: Figure };
  }

  interface Unmanaged extends List<NativeModule> {
    recording: boolean;
    started_at: Text;
    partial?: boolean;
  }

  interface Finding {
    kind: string;
    severity: string;
    title: string;
    evidence: { label: string; value: number | string | null; unit: Text; link: Text }[];
    remedy: Text;
  }
}
