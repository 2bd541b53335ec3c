import { trace } from '@opentelemetry/api'
import { JsonLogsSerializer, JsonTraceSerializer } from '@opentelemetry/otlp-transformer'
import { resourceFromAttributes } from '@opentelemetry/resources'
import { InMemoryLogRecordExporter, LoggerProvider, SimpleLogRecordProcessor } from '@opentelemetry/sdk-logs'
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node'

const asOtlp = (serializer, items) => JSON.parse(Buffer.from(serializer.serializeRequest(items)).toString())

/** The OTLP documents of what `run` emits, as the Collector's file exporter writes them. */
export async function otlpOf(run) {
  const [spans, records] = [new InMemorySpanExporter(), new InMemoryLogRecordExporter()]
  const resource = resourceFromAttributes({ 'service.name': 'shop' })
  const provider = new NodeTracerProvider({ resource, spanProcessors: [new SimpleSpanProcessor(spans)] })
  provider.register()
  const processors = [new SimpleLogRecordProcessor({ exporter: records })]
  await run({ exporter: spans, loggerProvider: new LoggerProvider({ resource, processors }) })
  await new Promise((resolve) => setTimeout(resolve, 300))
  const logged = records.getFinishedLogRecords()
  return [
    asOtlp(JsonTraceSerializer, spans.getFinishedSpans()),
    ...(logged.length ? [asOtlp(JsonLogsSerializer, logged)] : []),
  ]
}

export const inSpan = (run) =>
  trace.getTracer('shop').startActiveSpan('POST /chat', (span) => run().finally(() => span.end()))
