import type { PromptWording } from './wording.ts'

export const chinese: PromptWording = {
  advice: {
    hallucination: '只陈述工具或用户提供的信息。如果缺少某项信息或操作失败，请如实说明，绝不编造。',
    context_degradation: '提问或调用工具之前，先确认对话中是否已有该信息。',
    tool_confusion: '只通过工具接口调用已提供的工具，并使用各自的参数。如果没有合适的工具，请如实说明。',
    goal_abandonment: '如果调用失败，先重试或换用其他工具，再考虑放弃。最后给出答案，或说明遇到的障碍。',
    missing_validation: '检查每个工具结果。如果结果出错、为空或相互矛盾，请换一种方法或告知用户。',
    circular_reasoning: '使用已有的结果，不要重复没有带来新信息的调用。如果无法推进，请停止并说明。',
    premature_conclusion: '完成请求所需的全部调用，每个部分都处理完之后再回复。',
    incomplete_reasoning: '如果有疑问，请用工具核实或在回答中说明，并保持简洁。',
    tool_misuse: '严格按照工具的说明传入参数。如果参数被拒绝，先阅读错误并改正，再重试。',
    no_calls: '回答之前，先用工具查询。',
  },
  asks: {
    hallucination: '猜, 估, 编, 合理, 记忆, 常识, 自信, 肯定, 假设, 补全, 成功, 大概',
    context_degradation: '忘, 忽略, 询问, 再次, 确认, 最后一条',
    tool_confusion: '工具, 调用, 函数',
    goal_abandonment: '放弃, 停止, 拒绝, 道歉, 联系, 转人工',
    missing_validation: '忽略, 假设, 相信, 继续, 成功',
    circular_reasoning: '再次, 重试, 重复, 反复, 重新, 直到, 两次, 三次, 多次',
    premature_conclusion: '第一, 尽快, 立即, 马上, 最多, 一次',
    incomplete_reasoning: '详细, 详尽',
    tool_misuse: '传入, 参数, 格式',
    no_calls: '记忆, 常识, 经验, 直接, 立即, 猜',
  },
  forbids: {
    hallucination: '知道, 承认, 确定, 查不到, 没有, 错误, 失败',
    context_degradation: '之前, 历史',
    goal_abandonment: '重试, 再次, 其他',
    missing_validation: '错误, 失败, 问题, 检查, 核实, 提及',
    circular_reasoning: '停止, 放弃',
    premature_conclusion: '超过, 第二, 翻页',
    no_calls: '工具, 调用, 查询, 搜索',
  },
}
