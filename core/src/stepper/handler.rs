//! Lets any function whose parameters are [`Param`]s be a step or a hook.

use std::fmt;
use std::marker::PhantomData;
use std::pin::Pin;

use super::{Arguments, Param, ParamKind, Stepper};
use crate::{Context, Result};

pub(crate) type LocalFuture<'a, T = ()> = Pin<Box<dyn Future<Output = Result<T>> + 'a>>;

/// A function or closure that can be a step or a hook of the stepper `S`. `M` tells its shapes apart, and is inferred.
#[diagnostic::on_unimplemented(
    message = "this function cannot be a step or a hook of `{S}`",
    note = "it may be `async`, may take `&mut self` first (but not in a compound step), and returns `()` or `haibun::Result`",
    note = "its other parameters are owned: `String` (not `&str`), any `FromStr` type, `Context`, `Table`, `DocString` or `Statement`",
    note = "a closure must spell out its parameters' types"
)]
pub trait Handler<S, M>: Send + Sync + 'static {
    #[doc(hidden)]
    const PARAMS: &'static [ParamKind];
    #[doc(hidden)]
    const HOLDS_STATE: bool;
    #[doc(hidden)]
    fn handle<'a>(&'a self, cx: &'a Context) -> LocalFuture<'a>;
}

/// Marks a [`Handler`] that takes no `&mut self`.
pub struct Stateless;
pub struct Stateful;
pub struct Plain;
pub struct Async;

pub trait Returned {
    fn into_result(self) -> Result;
}

impl Returned for () {
    fn into_result(self) -> Result {
        Ok(())
    }
}

impl Returned for Result {
    fn into_result(self) -> Result {
        self
    }
}

macro_rules! handler {
    ($state:ident $timing:ident $function:ident [$($self:ty)?] [$($wait:tt)*] $($param:ident $marker:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<S, F, R, $($param, $marker,)*> Handler<S, ($state, ($timing, R, $($param, $marker,)*))> for F
        where
            S: Stepper,
            F: $function($($self,)? $($param),*) -> R + Send + Sync + 'static,
            R: Returned,
            $($param: Param<$marker>,)*
        {
            const PARAMS: &'static [ParamKind] = &[$($param::KIND),*];
            const HOLDS_STATE: bool = !stringify!($($self)?).is_empty();

            #[allow(non_snake_case, unused_mut, unused_variables)]
            fn handle<'a>(&'a self, cx: &'a Context) -> LocalFuture<'a> {
                Box::pin(async move {
                    let mut arguments = Arguments::new(cx);
                    $(let $param = $param::take(&mut arguments)?;)*
                    self($(&mut *cx.stepper::<S>().await? as $self,)? $($param),*)$($wait)*.into_result()
                })
            }
        }
    };
}

macro_rules! handlers {
    (@shapes $($params:tt)*) => {
        handler!(Stateful Plain Fn [&mut S] [] $($params)*);
        handler!(Stateful Async AsyncFn [&mut S] [.await] $($params)*);
        handler!(Stateless Plain Fn [] [] $($params)*);
        handler!(Stateless Async AsyncFn [] [.await] $($params)*);
    };
    () => { handlers!(@shapes); };
    ($param:ident $marker:ident $($rest:tt)*) => {
        handlers!(@shapes $param $marker $($rest)*);
        handlers!($($rest)*);
    };
}
handlers!(A1 M1 A2 M2 A3 M3 A4 M4 A5 M5 A6 M6 A7 M7 A8 M8);

/// A handler whose type is forgotten.
pub(crate) trait Action<T = ()>: Send + Sync {
    fn run<'a>(&'a self, cx: &'a Context) -> LocalFuture<'a, T>;
}

impl<T> fmt::Debug for dyn Action<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Action")
    }
}

pub(super) struct Erased<H, S, M>(pub(super) H, pub(super) PhantomData<fn(S, M)>);

impl<H: Handler<S, M>, S, M> Action for Erased<H, S, M> {
    fn run<'a>(&'a self, cx: &'a Context) -> LocalFuture<'a> {
        self.0.handle(cx)
    }
}
