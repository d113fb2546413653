// The whole node: what is wrong, a row for each device, and the collectors.
const RESTING = ['starting', 'disabled', 'paused', 'lent', 'idle', 'duty_cycle', 'no_socket'];
const TONES = ['bad', 'warn', 'rest', 'good'];
const MOST_NAMES = 3;

const badge = (tone, text) => element(`span.badge.${tone}`, text);
const watts = value => `${Math.round(value)} W`;
const megahertz = hertz => `${Math.round(hertz / 1e6)} MHz`;
const usedOf = (used, total) => known(used, () => `${gibibytes(used)} / ${gibibytes(total)} GiB`);

function hottest({celsius}) {
  const readings = Object.values(celsius);
  return readings.length ? `${Math.round(Math.max(...readings))} °C` : '–';
}

// A partition has no figure of the driver's, so this is what its workloads hold.
function vramOf({partition, sensors, workloads}) {
  if (partition === null) return usedOf(sensors.vram_used_bytes, sensors.vram_total_bytes);
  const held = workloads.map(({usage}) => usage.vram_bytes).filter(bytes => bytes !== null);
  return held.length ? `${gibibytes(held.reduce((a, b) => a + b))} GiB` : '–';
}

function toneOf(status) {
  if (RESTING.includes(status.reason)) return 'rest';
  if (!status.up) return 'bad';
  return status.remedy ? 'warn' : 'good';
}

const statusesOf = (gpu, {collectors}) => collectors.filter(each =>
  each.gpu === gpu.gpu && (each.partition === null || each.partition === gpu.partition));

function notice(tone, lead, {detail, remedy}) {
  return element(`p.notice.${tone}`, element('b', lead), ' ', element('span', sentence(detail)), ' ',
    element('span.remedy', sentence(remedy)));
}

// Its `rank` sorts the sick first, then those that cannot be measured, then the idle.
function stateOf(health, failing = [], idle = null) {
  const reasons = health.problems.map(({reason}) => badge('bad', reason));
  const blind = failing.map(({collector, reason}) => badge('warn', `${collector}: ${reason}`));
  const badges = [...reasons, ...blind, health.healthy === null && !blind.length && badge('rest', 'health unknown'),
    idle && badge('rest', 'idle')].filter(Boolean);
  return {
    rank: reasons.length ? 0 : blind.length ? 1 : idle ? 2 : 3,
    badges: element('div.badges', badges.length ? badges : badge('good', 'healthy')),
  };
}

function namesOn(rates) {
  const names = rates.users('workloads').filter(({kind, active}) => kind !== 'unattributed' || active > 0)
    .map(({name}) => name).sort();
  const more = names.length - MOST_NAMES;
  return [...names.slice(0, MOST_NAMES).map(name => element('bdi', name)), more > 0 && element('span.dim', `+${more}`)];
}

// A GPU that has gone has a row, but no `gpu` and no `rates`.
function deviceRows(view, ratesByName) {
  return view.health.flatMap(health => {
    const gpus = view.gpus.filter(({gpu}) => gpu === health.gpu);
    if (!gpus.length) return [{name: health.gpu, health, ...stateOf(health)}];
    return gpus.map(gpu => {
      const rates = ratesByName.get(nameOf(gpu));
      const failing = statusesOf(gpu, view).filter(each => ['counters', 'sensors'].includes(each.collector) && toneOf(each) === 'bad');
      return {name: nameOf(gpu), health, gpu, rates, ...stateOf(health, failing, rates.isIdle())};
    });
  }).sort((a, b) => a.rank - b.rank);
}

// `sensorsOf` gives nothing for a row that has no board of its own.
function boardColumns(sensorsOf, style) {
  const cell = format => row => sensorsOf(row) && format(sensorsOf(row), row.gpu);
  return [
    ['Power', 'number', cell((sensors, {apu}) => known(sensors.watts, value => `${watts(value)}${apu ? ' with CPU' : ''}`))],
    ['Clock', style, cell(sensors => known(sensors.clock_hertz, megahertz))],
    ['Hottest', style, cell(hottest)],
  ];
}

function drawDevices(rows, picked, linkTo) {
  if (!rows.length) return element('p', 'No AMD GPU was found on this node.');
  const isWhole = ({gpu}) => gpu?.partition === null;
  const link = row => row.gpu ? Object.assign(element('a', row.name), {href: linkTo(row.name)}) : row.name;
  return table([
    ['GPU', 'address', link],
    ['State', 'state', row => row.badges],
    ['Busy', 'number.busy', ({rates}) => known(rates?.busy(), percent)],
    ...rows.some(isWhole) ? boardColumns(row => isWhole(row) && row.gpu.sensors, 'number.optional') : [],
    ['VRAM', 'number.vram', ({gpu}) => known(gpu, vramOf)],
    ['Workloads', 'name.optional', ({rates}) => rates && namesOn(rates)],
  ], rows, row => row.name === picked ? 'device.picked' : 'device');
}

// What the partitions of a board share.
function drawBoards(view) {
  const rows = [...groupBy(view.gpus.filter(gpu => gpu.partition !== null), gpu => gpu.gpu).values()]
    .map(([gpu]) => ({gpu, ...stateOf(view.health.find(each => each.gpu === gpu.gpu))}));
  return rows.length ? [element('h2', 'Partitioned boards'), table([
    ['Board', 'address', ({gpu}) => gpu.gpu],
    ['State', 'state.optional', row => row.badges],
    ...boardColumns(({gpu}) => gpu.sensors, 'number'),
    ['VRAM', 'number.vram', ({gpu: {sensors}}) => usedOf(sensors.vram_used_bytes, sensors.vram_total_bytes)],
  ], rows, () => 'board')] : [];
}

function drawProblems({health}) {
  return health.flatMap(({gpu, problems}) => problems.map(problem => notice('bad', gpu, problem)));
}

// Devices on which a collector is in the same state share a notice. One that simply works needs none.
function drawCollectors({collectors}) {
  const groups = [...groupBy(collectors, each => [each.collector, each.reason, each.detail].join('\n')).values()];
  groups.sort((a, b) => TONES.indexOf(toneOf(a[0])) - TONES.indexOf(toneOf(b[0])));
  const notices = groups.filter(([status]) => status.reason !== 'ok').map(group => {
    const [status] = group;
    const where = group.length > 2 ? `${group.length} devices` : group.map(nameOf).join(', ');
    return notice(toneOf(status), `${status.collector}${where && ` on ${where}`}: ${status.reason}`, status);
  });
  const working = [...groupBy(collectors.filter(({reason}) => reason === 'ok'), each => each.collector)]
    .map(([collector, group]) => badge('good', `✓ ${collector}${group.length > 1 ? ` × ${group.length}` : ''}`));
  return [element('h2', 'Collectors'), element('p.badges.working', working), ...notices];
}

// The tone and the text of the badge in the header.
function summaryOf({health, collectors}) {
  const sick = health.filter(each => each.healthy === false).length;
  const down = new Set(collectors.filter(each => toneOf(each) === 'bad').map(each => each.collector)).size;
  const faults = [sick && `${counted(sick, 'GPU')} sick`, down && `${counted(down, 'collector')} down`].filter(Boolean);
  if (faults.length) return ['bad', faults.join(', ')];
  return health.every(each => each.healthy) ? ['good', 'healthy'] : ['rest', 'health unknown'];
}
