# WC_OPTIONAL(NAME, WHAT, NEEDS, CHECK)
#
# Adds --enable-NAME, on by default where CHECK leaves found=yes. Sets the Automake conditional and the C macro
# HAVE_NAME.
AC_DEFUN([WC_OPTIONAL], [
    AC_ARG_ENABLE([$1], [AS_HELP_STRING([--disable-$1], [do not build $2 (needs $3)])])
    found=no
    AS_IF([test "$enable_$1" != no], [$4])
    AS_IF([test "$found" = yes], [AC_DEFINE(AS_TR_CPP([HAVE_$1]), [1], [Define to build $2.])],
          [test "$enable_$1" = yes], [AC_MSG_ERROR([cannot build $2 without $3])],
          [AC_MSG_NOTICE([leaving out $2 (needs $3)])])
    AM_CONDITIONAL(AS_TR_CPP([HAVE_$1]), [test "$found" = yes])
])
