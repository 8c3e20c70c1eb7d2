//! naga gives a `let`, a constant initialiser and a `return` no name and no line in SPIR-V. Here each gets a store to a
//! variable of its name, which nothing reads: drivers drop it, and an inspector sees it.

use std::collections::HashMap;
use std::ops::Range;

use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{
    Block, Expression, Function, Handle, LocalVariable, Module, Span, Statement, Type, TypeInner, UniqueArena,
};

/// A larger value is not worth a copy.
const MOST_BYTES: u32 = 256;

/// A value under its name.
struct Named {
    name: String,
    value: Handle<Expression>,
    ty: Handle<Type>,
    span: Span,
}

struct Marker<'a> {
    text: &'a str,
    function: &'a mut Function,
    /// The `let`s that a statement computes.
    computed: HashMap<Handle<Expression>, Named>,
    /// The declarations that have no statement, the last first.
    constant: Vec<Named>,
}

pub(crate) fn add_stores(module: &mut Module, info: &ModuleInfo, text: &str) {
    let mut types = module.types.clone();
    let infos = module.functions.iter().map(|(handle, _)| &info[handle]).chain([info.get_entry_point(0)]);
    let functions =
        module.functions.iter().map(|(_, it)| it).chain(module.entry_points.first().map(|it| &it.function));
    let named = functions.zip(infos).map(|(function, info)| named_values(function, info, module, &mut types));
    let named = Vec::from_iter(named);
    module.types = types;

    let entry = module.entry_points.first_mut().map(|it| &mut it.function);
    for (function, named) in module.functions.iter_mut().map(|(_, it)| it).chain(entry).zip(named) {
        let (mut constant, computed): (Vec<_>, Vec<_>) =
            named.into_iter().partition(|(is_constant, _)| *is_constant);
        constant.sort_by_key(|(_, it)| std::cmp::Reverse(range(it.span).start));
        let body = std::mem::take(&mut function.body);
        let (computed, constant) =
            (computed.into_iter().map(|(_, it)| (it.value, it)), constant.into_iter().map(|it| it.1));
        function.body =
            Marker { text, function, computed: computed.collect(), constant: constant.collect() }.block(body);
    }
}

/// Each comes with whether it is a constant.
fn named_values(
    function: &Function,
    info: &FunctionInfo,
    module: &Module,
    types: &mut UniqueArena<Type>,
) -> Vec<(bool, Named)> {
    let is_small = |inner: &TypeInner| {
        inner.is_constructible(&module.types)
            && inner.try_size(module.to_ctx()).is_some_and(|size| size <= MOST_BYTES)
    };
    let mut named = Vec::new();
    for (&value, name) in &function.named_expressions {
        let (expression, inner) = (&function.expressions[value], info[value].ty.inner_with(&module.types));
        if is_small(inner) && !matches!(expression, Expression::FunctionArgument(_)) {
            let new = || types.insert(Type { name: None, inner: inner.clone() }, Span::UNDEFINED);
            let (ty, span) =
                (info[value].ty.handle().unwrap_or_else(new), function.expressions.get_span(value));
            named.push((expression.needs_pre_emit(), Named { name: name.clone(), value, ty, span }));
        }
    }
    for (handle, LocalVariable { name, ty, init }) in function.local_variables.iter() {
        if let (Some(name), Some(value), true) = (name.clone(), *init, is_small(&module.types[*ty].inner)) {
            named.push((
                true,
                Named { name, value, ty: *ty, span: function.local_variables.get_span(handle) },
            ));
        }
    }
    named.retain(|(_, it)| it.span.is_defined());
    named
}

fn range(span: Span) -> Range<usize> {
    span.to_range().unwrap_or_default()
}

impl Marker<'_> {
    fn block(&mut self, old: Block) -> Block {
        let mut new = Block::with_capacity(old.len());
        for (mut statement, span) in old.span_into_iter() {
            // A vector of constants is put together by an `Emit` of its own, which must come first.
            if !matches!(statement, Statement::Emit(_)) {
                self.store_constants_before(&statement, span, &mut new);
            }
            let mut results = Vec::new();
            match &mut statement {
                Statement::Block(inner) => self.rewrite([inner]),
                Statement::If { accept, reject, .. } => self.rewrite([accept, reject]),
                Statement::Loop { body, continuing, .. } => self.rewrite([body, continuing]),
                Statement::Switch { cases, .. } => self.rewrite(cases.iter_mut().map(|case| &mut case.body)),
                Statement::Emit(handles) => results.extend(handles.clone()),
                Statement::Call { result, .. } | Statement::Atomic { result, .. } => results.extend(*result),
                Statement::WorkGroupUniformLoad { result, .. }
                | Statement::SubgroupBallot { result, .. }
                | Statement::SubgroupGather { result, .. }
                | Statement::SubgroupCollectiveOperation { result, .. } => results.push(*result),
                _ if !span.is_defined() => {}
                &mut Statement::Return { value: Some(value) } if let Some(result) = &self.function.result => {
                    self.store(Named { name: "return".into(), value, ty: result.ty, span }, &mut new);
                }
                Statement::Return { .. } | Statement::Break | Statement::Continue | Statement::Kill => {
                    new.push(
                        Statement::Emit(naga::Range::from_index_range(0..0, &self.function.expressions)),
                        span,
                    );
                }
                _ => {}
            }
            new.push(statement, span);
            for named in Vec::from_iter(results.iter().filter_map(|result| self.computed.remove(result))) {
                self.store(named, &mut new);
            }
        }
        new
    }

    fn rewrite<'b>(&mut self, blocks: impl IntoIterator<Item = &'b mut Block>) {
        blocks.into_iter().for_each(|block| *block = self.block(std::mem::take(block)));
    }

    /// A declaration runs with the next statement, unless its block ends first. That of a `for` runs before the loop.
    fn store_constants_before(&mut self, statement: &Statement, span: Span, block: &mut Block) {
        let (text, own) = (self.text, range(span));
        let is_due = |named: &mut Named| {
            let header = text.get(own.start..range(named.span).start);
            let is_in_header =
                matches!(statement, Statement::Loop { .. }) && header.is_some_and(|it| !it.contains('{'));
            range(named.span).end <= own.start || (span.is_defined() && is_in_header)
        };
        while let Some(named) = self.constant.pop_if(is_due) {
            if !text.get(range(named.span).end..own.start).is_some_and(|between| between.contains('}')) {
                self.store(named, block);
            }
        }
    }

    fn store(&mut self, Named { name, value, ty, span }: Named, block: &mut Block) {
        let variable =
            self.function.local_variables.append(LocalVariable { name: Some(name), ty, init: None }, span);
        let pointer = self.function.expressions.append(Expression::LocalVariable(variable), span);
        block.push(Statement::Store { pointer, value }, span);
    }
}
