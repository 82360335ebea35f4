/** Measures the subjects in turns, so that a busy spell of the machine hits all alike. The first pass only warms up. */
export async function sampleInterleaved<Subject, Sample>(
  subjects: readonly Subject[],
  runs: number,
  measure: (subject: Subject) => Promise<Sample>,
): Promise<Map<Subject, Sample[]>> {
  for (const subject of subjects) await measure(subject);
  const samples = new Map(subjects.map((subject): [Subject, Sample[]] => [subject, []]));
  for (let run = 0; run < runs; run++) {
    for (const [subject, taken] of samples) taken.push(await measure(subject));
  }
  return samples;
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}
