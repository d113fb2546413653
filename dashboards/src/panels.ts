// The few kinds of panel that the dashboards are made of.
import * as common from "@grafana/grafana-foundation-sdk/common";
import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import * as heatmap from "@grafana/grafana-foundation-sdk/heatmap";
import * as prometheus from "@grafana/grafana-foundation-sdk/prometheus";
import * as statPanel from "@grafana/grafana-foundation-sdk/stat";
import * as tablePanel from "@grafana/grafana-foundation-sdk/table";
import * as timeseries from "@grafana/grafana-foundation-sdk/timeseries";
import * as xychart from "@grafana/grafana-foundation-sdk/xychart";

/** Grafana's unit ids. It accepts any string, and silently prints a misspelt one as a suffix. */
export type Unit =
  | "none"
  | "short"
  | "percentunit"
  | "watt"
  | "kwatth"
  | "celsius"
  | "hertz"
  | "bytes"
  | "Bps"
  | "ops"
  | "flops"
  | "s"
  | "suffix: h";

export interface Heading {
  title: string;
  help: string;
  /** Of 24. */
  width?: number;
}

export interface Column {
  name: string;
  unit: Unit;
  query: string;
}

export type Panel =
  | statPanel.PanelBuilder
  | timeseries.PanelBuilder
  | tablePanel.PanelBuilder
  | heatmap.PanelBuilder
  | xychart.PanelBuilder;

export const datasource = { type: "prometheus", uid: "${datasource}" };

const refId = (index: number) => String.fromCharCode("A".charCodeAt(0) + index);

const query = (expression: string, index: number) =>
  new prometheus.DataqueryBuilder().refId(refId(index)).expr(expression.replace(/\s+/g, " ").trim());

function headed<P extends Panel>(panel: P, { title, help, width }: Heading, usualWidth: number, height: number): P {
  panel
    .title(title)
    .description(help)
    .datasource(datasource)
    .span(width ?? usualWidth)
    .height(height);
  return panel;
}

export function stat(heading: Heading, unit: Unit, expression: string): Panel {
  return headed(new statPanel.PanelBuilder(), heading, 4, 4)
    .unit(unit)
    .colorMode(common.BigValueColorMode.None)
    .graphMode(common.BigValueGraphMode.None)
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(["lastNotNull"]))
    .withTarget(query(expression, 0).instant());
}

const legendBelow = () =>
  new common.VizLegendOptionsBuilder()
    .showLegend(true)
    .displayMode(common.LegendDisplayMode.List)
    .placement(common.LegendPlacement.Bottom);

/** Lines, by their legends. */
export function graph(heading: Heading, unit: Unit, lines: Record<string, string>): timeseries.PanelBuilder {
  return headed(new timeseries.PanelBuilder(), heading, 8, 8)
    .unit(unit)
    .axisSoftMin(0)
    .showPoints(common.VisibilityMode.Never)
    .legend(legendBelow())
    .tooltip(
      new common.VizTooltipOptionsBuilder().mode(common.TooltipDisplayMode.Multi).sort(common.SortOrder.Descending),
    )
    .targets(Object.entries(lines).map(([name, line], index) => query(line, index).range().legendFormat(name)));
}

/** Lines that add up to something. */
export function stack(heading: Heading, unit: Unit, lines: Record<string, string>): Panel {
  return graph(heading, unit, lines)
    .fillOpacity(50)
    .stacking(new common.StackingConfigBuilder().mode(common.StackingMode.Normal).group("A"));
}

/** Gives a panel one row for each set of labels. Every column must have the same label names. */
function withColumns<P extends Panel>(panel: P, columns: Column[]): P {
  const field = (index: number) => (columns.length > 1 ? `Value #${refId(index)}` : "Value");
  const renameByName = Object.fromEntries(columns.map(({ name }, index) => [field(index), name]));
  panel
    .targets(
      columns.map((column, index) => query(column.query, index).instant().format(prometheus.PromQueryFormat.Table)),
    )
    .withTransformation({ id: "merge", options: {} })
    .withTransformation({ id: "organize", options: { excludeByName: { Time: true }, renameByName } });
  for (const { name, unit } of columns) panel.overrideByName(name, [{ id: "unit", value: unit }]);
  return panel;
}

/** Sorted by the first column. */
export function table(heading: Heading, columns: [Column, ...Column[]]): tablePanel.PanelBuilder {
  return withColumns(headed(new tablePanel.PanelBuilder(), heading, 24, 9), columns)
    .filterable(true)
    .sortBy([new common.TableSortByFieldStateBuilder().displayName(columns[0].name).desc(true)]);
}

// Grafana takes the options of an XY chart without a version for those from before 11.1, and rewrites them.
class VersionedXyChart extends xychart.PanelBuilder {
  constructor() {
    super();
    this.internal.pluginVersion = "11.1.0";
  }
}

/** Points on logarithmic axes. Those with one value of the label `series` are joined from left to right. */
export function scatter(heading: Heading, x: Column, y: Column): Panel {
  const byName = ({ name }: Column) => ({ matcher: { id: "byName", options: name } });
  const panel = withColumns(headed(new VersionedXyChart(), heading, 24, 14), [x, y])
    .withTransformation({ id: "sortBy", options: { sort: [{ field: x.name }] } })
    .withTransformation({ id: "partitionByValues", options: { fields: ["series"], naming: { asLabels: true } } })
    .mapping(xychart.SeriesMapping.Auto)
    .series([new xychart.XYSeriesConfigBuilder().x(byName(x)).y(byName(y))])
    .show(xychart.XYShowMode.PointsAndLines)
    .pointSize({ fixed: 8 })
    .scaleDistribution(new common.ScaleDistributionConfigBuilder().type(common.ScaleDistribution.Log).log(10))
    .legend(legendBelow())
    .tooltip(new common.VizTooltipOptionsBuilder().mode(common.TooltipDisplayMode.Single));
  for (const { name } of [x, y]) panel.overrideByName(name, [{ id: "custom.axisLabel", value: name }]);
  return panel;
}

/** Makes a table's `gpu` column open that GPU's dashboard. The table must have `instance` too. */
export function linkedToGpu(panel: tablePanel.PanelBuilder): Panel {
  const url =
    "/d/wavemeter-gpu?${datasource:queryparam}&var-node=${__data.fields.instance}" +
    "&var-gpu=${__data.fields.gpu}&${__url_time_range}";
  return panel.overrideByName("gpu", [{ id: "links", value: [{ title: "Open this GPU", url }] }]);
}

/** One row of cells over time for each value of the label `unit`. */
export function heatMap(heading: Heading, unit: Unit, expression: string): Panel {
  const colours = new heatmap.HeatmapColorOptionsBuilder()
    .mode(heatmap.HeatmapColorMode.Scheme)
    .scheme("Viridis")
    .steps(64)
    .min(0);
  return headed(new heatmap.PanelBuilder(), heading, 12, 14)
    .calculate(false)
    .color(colours)
    .cellGap(1)
    .maxDataPoints(120)
    .rowsFrame(new heatmap.RowsHeatmapOptionsBuilder().layout(common.HeatmapCellLayout.Unknown))
    .cellValues(new heatmap.CellValuesBuilder().unit(unit))
    .yAxis(new heatmap.YAxisConfigBuilder().axisPlacement(common.AxisPlacement.Left))
    .tooltip(new heatmap.HeatmapTooltipBuilder().mode(common.TooltipDisplayMode.Single))
    .showLegend()
    .withTarget(query(expression, 0).range().legendFormat("{{unit}}"));
}

/** A drop-down of a label's values. */
export function choice(name: string, label: string, series: string): dashboard.QueryVariableBuilder {
  return new dashboard.QueryVariableBuilder(name)
    .datasource(datasource)
    .query(`label_values(${series}, ${label})`)
    .refresh(dashboard.VariableRefresh.OnTimeRangeChanged)
    .sort(dashboard.VariableSort.AlphabeticalAsc);
}

/** The same, where "All" also matches series that lack the label. */
export function filter(name: string, label: string, series: string): dashboard.QueryVariableBuilder {
  return choice(name, label, series)
    .multi(true)
    .includeAll(true)
    .allValue(".*")
    .current({ text: "All", value: "$__all" });
}

export function setting(name: string, label: string, value: string): dashboard.TextBoxVariableBuilder {
  return new dashboard.TextBoxVariableBuilder(name).label(label).defaultValue(value).current({ text: value, value });
}

export interface Page {
  name: string;
  title: string;
  since: string;
  variables: (dashboard.QueryVariableBuilder | dashboard.TextBoxVariableBuilder)[];
  /** Panels, by the title of their row. */
  rows: Record<string, Panel[]>;
}

export function page({ name, title, since, variables, rows }: Page): dashboard.Dashboard {
  const builder = new dashboard.DashboardBuilder(`AMD GPUs / ${title}`)
    .uid(`wavemeter-${name}`)
    .tags(["wavemeter"])
    .time({ from: since, to: "now" })
    .tooltip(dashboard.DashboardCursorSync.Crosshair)
    .link(
      new dashboard.DashboardLinkBuilder("AMD GPUs")
        .type(dashboard.DashboardLinkType.Dashboards)
        .tags(["wavemeter"])
        .keepTime(true),
    )
    .variables([new dashboard.DatasourceVariableBuilder("datasource").type("prometheus"), ...variables]);
  let id = 0;
  for (const [row, panels] of Object.entries(rows)) {
    builder.withRow(new dashboard.RowBuilder(row).id(++id));
    for (const panel of panels) builder.withPanel(panel.id(++id));
  }
  return builder.build();
}
