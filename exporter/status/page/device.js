// The picked device: its figures, its heat maps and who uses it.
const L2_EVENT = 'gl2c_hit';

function drawFacts(rates) {
  const {gpu} = rates, {sensors} = gpu, whole = gpu.partition === null;
  const facts = [
    ['Busy', known(rates.busy(), percent)],
    ['VRAM', vramOf(gpu)],
    whole && [gpu.apu ? 'Power with CPU' : 'Power', known(sensors.watts, watts)],
    whole && ['Clock', known(sensors.clock_hertz, megahertz)],
    whole && ['Hottest', hottest(sensors)],
    whole && gpu.apu && ['GTT', usedOf(sensors.gtt_used_bytes, sensors.gtt_total_bytes)],
    sensors.throttled_by?.length && [whole ? 'Throttled by' : 'Board throttled by', sensors.throttled_by.join(', ')],
  ];
  return element('dl.facts', facts.filter(Boolean).map(([label, text]) =>
    element('div', element('dt', label), element('dd', text))));
}

function explainGap(gpu, name) {
  const event = eventOf(gpu, name);
  if (!gpu.counting) return null;
  const detail = !event ? 'is not counted on this GPU.' : event.stuck ? 'does not count here, so it is withheld.' :
    'needs two readings.';
  return element('p.dim.gap', `${name} ${detail}`);
}

// The columns that workloads and processes have in common.
function usageColumns(gpu) {
  const memory = key => ({usage}) => known(usage[key], bytes => `${gibibytes(bytes)} GiB`);
  const bar = share => element('div', styled(element('i.bar'), '--share', percent(share)), element('span.number', percent(share)));
  return {
    share: ['Share', 'share', ({share}) => known(share, bar)],
    uncertain: ['Uncertain', 'number.uncertain', ({uncertain}) => known(uncertain, percent)],
    waiting: ['Waiting', 'number.waiting', ({waiting}) => known(waiting, percent)],
    active: ['Active', 'number.active', ({active}) => known(active, percent)],
    vram: ['VRAM', 'number.vram', memory('vram_bytes')],
    gtt: (gpu.apu || gpu.workloads.some(({usage}) => usage.gtt_bytes !== null)) && ['GTT', 'number', memory('gtt_bytes')],
    method: ['Method', 'method', ({usage: {method}}) => element(method === 'estimated' ? 'span.warn' : 'span.dim', method || '–')],
  };
}

function drawWorkloads(rates, name) {
  const {gpu} = rates, {share, uncertain, active, waiting, vram, gtt, method} = usageColumns(gpu);
  const rows = rates.users('workloads', name).sort((a, b) => a.name.localeCompare(b.name));
  if (!rows.length) return element('p.dim', 'No workloads.');
  const included = [gpu.apu && 'CPU', gpu.sensors.idle_watts === null && 'idle'].filter(Boolean).join(' and ');
  return element('div.scrolls', table([
    ['Workload', 'name', row => [element('bdi', row.name), ![row.name, 'pod'].includes(row.kind) && element('span.dim', row.kind)]],
    share, uncertain, active, waiting,
    [included ? `Watts with ${included}` : 'Watts above idle', 'number.watts', row => known(row.watts, value => value.toFixed(0))],
    vram, gtt, method,
  ], rows, () => 'workload'));
}

// A line for each workload: what holds it back, and the figures that this GPU's events allow.
function drawAssessments({gpu}) {
  const rows = gpu.workloads.filter(({assessment}) => assessment).sort((a, b) => a.name.localeCompare(b.name));
  const describe = ({title, value, unit, of_peak}) => `${title} ${Number(value.toPrecision(3))}${unit === '%' ? '' : ' '}${unit}` +
    (of_peak === null ? '' : ` (${percent(of_peak)} of the peak)`);
  return rows.length > 0 && element('div.assessments', rows.map(({name, assessment: {verdict, figures}}) => element('p.assessment',
    element('bdi', name), ': ', element('strong.verdict', verdict.word || 'no verdict'), `; ${verdict.reason}. `,
    element('span.dim.figures', figures.filter(({value}) => value !== null).map(describe).join(' · ')))));
}

function drawProcesses(rates, name, view) {
  if (!view.lists_processes) return element('p.dim', 'Processes are listed with --collector.processes.');
  const {gpu} = rates, {share, active, vram, gtt} = usageColumns(gpu);
  const rows = rates.users('processes', name).sort((a, b) => a.pid - b.pid);
  return rows.length > 0 && element('div.scrolls', table([
    ['Process', 'name', ({pid, comm}) => [element('span.dim', String(pid)), element('bdi', comm)]],
    ['Workload', 'name', ({workload}) => element('bdi', gpu.workloads.find(({id}) => id === workload)?.name ?? '–')],
    share, active, vram, gtt,
  ], rows, () => 'process'));
}

function drawDevice(rates, name, view) {
  const {gpu} = rates;
  const l2Picked = eventOf(gpu, name)?.block === eventOf(gpu, L2_EVENT)?.block;
  const troubles = statusesOf(gpu, view).filter(status => !status.up || status.remedy);
  return [
    element('div.title', element('h2', gpu.model), element('span.dim', `${nameOf(gpu)} · ${gpu.target}`)),
    drawFacts(rates),
    element('div.notices', troubles.map(status => notice(toneOf(status), `${status.collector}: ${status.reason}`, status))),
    drawMap(rates, name) ?? explainGap(gpu, name), !l2Picked && drawMap(rates, L2_EVENT),
    drawWorkloads(rates, name), drawAssessments(rates), drawProcesses(rates, name, view),
  ];
}
