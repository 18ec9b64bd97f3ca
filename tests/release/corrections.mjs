// Where today's answer about a release's stored data differs from that release's on purpose, and why.
// `url` and `field` (such as "items.3.bytes") should be as narrow as the change. A renamed or lost field has no place here.
export const CORRECTIONS = [
  { url: /./, field: /^notes\b/, why: 'Notes are advice for people, and may be reworded.' },
  { url: /./, field: /\bfile_bytes$/, why: 'Results that were made again lie beside the file, and count towards it.' },
  {
    url: /^\/snapshots\/s-gn5ffwvnn8\/findings/,
    field: /^(items|total)$/,
    why: 'Its heap was not read, which is itself a finding.',
  },
  {
    url: /\/account\b/,
    field: /^parts\.\d+\.(label|description)$/,
    why: 'Those of live objects and garbage say that only resident pages count. Programs go by `name`.',
  },
];
